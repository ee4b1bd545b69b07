// `npm run bench -- [SECTION…]`. Run it on an idle machine.
import { cpus } from "node:os";
import { assertions } from "./sections/assertions.js";
import { conjugateGradients } from "./sections/conjugate-gradients.js";
import { exactSums } from "./sections/exact-sums.js";
import { files } from "./sections/files.js";
import { replayAgainstSimGrid } from "./replay/against-simgrid.js";
import { kernels } from "./sections/kernels.js";
import { link } from "./sections/link.js";
import { peersAtWork } from "./sections/peers-at-work.js";
import { python } from "./sections/python.js";
import { poolsAndSweeps } from "./sections/pools.js";
import { persistent } from "./sections/persistent.js";
import { profile } from "./sections/profile.js";
import { scale } from "./sections/scale.js";
import { sizes } from "./sections/sizes.js";
import { tracing } from "./sections/tracing.js";
import { firstCalls, shortJobs, twoRanks } from "./sections/two-ranks.js";
import { fenceGrowth, windows, windowsOnRedis } from "./sections/windows.js";

const SECTIONS: ReadonlyMap<string, () => void | Promise<void>> = new Map([
  ["two-ranks", twoRanks],
  ["short-jobs", shortJobs],
  ["first-calls", firstCalls],
  ["sizes", sizes],
  ["link", link],
  ["peers", peersAtWork],
  ["python", python],
  ["pools", poolsAndSweeps],
  ["windows", windows],
  ["windows-on-redis", windowsOnRedis],
  ["fence-growth", fenceGrowth],
  ["assertions", assertions],
  ["files", files],
  ["persistent", persistent],
  ["kernels", kernels],
  ["scale", scale],
  ["exact-sums", exactSums],
  ["conjugate-gradients", conjugateGradients],
  ["replay", replayAgainstSimGrid],
  ["tracing", tracing],
  ["profile", profile],
]);

const names = process.argv.length > 2 ? process.argv.slice(2) : [...SECTIONS.keys()];
const unknown = names.find((name) => !SECTIONS.has(name));
if (unknown !== undefined) {
  console.error(`There is no section "${unknown}". Choose from: ${[...SECTIONS.keys()].join(", ")}`);
  process.exit(2);
}
console.log(`${cpus().length} cores of ${cpus()[0]?.model ?? "an unknown CPU"}, Node ${process.version}\n`);
for (const name of names) await SECTIONS.get(name)!();
