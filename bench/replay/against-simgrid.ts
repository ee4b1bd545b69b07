import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { seededRandom } from "../../lib/random.js";
import { COSTS, randomTrace, simgridSeconds, writeTrace } from "../../test/support/simgrid.js";
import { figure, printTable } from "../markdown.js";
import { output, rankwire } from "../programs.js";

const SHAPES = [
  [4, 2000],
  [64, 100],
  [512, 10],
] as const;

function timed(predict: () => number): [predicted: number, tookSeconds: number] {
  const startMs = performance.now();
  return [predict(), (performance.now() - startMs) / 1000];
}

/** Both replay the same random point-to-point traces, each as a whole command. */
export function replayAgainstSimGrid(): void {
  const folder = mkdtempSync(join(tmpdir(), "rankwire-replay-"));
  const rows = SHAPES.flatMap(([size, rounds]) =>
    [{}, COSTS].map((costs) => {
      const trace = randomTrace(size, rounds, seededRandom(size));
      const list = writeTrace(folder, trace);
      const flags = Object.entries(costs).map(
        ([key, value]) => `--${key.replace(/[A-Z]/g, "-$&").toLowerCase()}=${String(value)}`,
      );
      const [ours, ourSeconds] = timed(
        () =>
          (JSON.parse(output(rankwire("replay", "--json", ...flags, list))) as { seconds: number }).seconds,
      );
      const [theirs, theirSeconds] = timed(() => simgridSeconds(folder, size, list, costs));
      const title = `${size} ranks, ${trace.flat().length} lines${costs === COSTS ? ", costs" : ""}`;
      const difference = `${(100 * (ours / theirs - 1)).toFixed(2)}%`;
      return [
        title,
        ours.toFixed(6),
        theirs.toFixed(6),
        difference,
        figure(ourSeconds),
        figure(theirSeconds),
      ];
    }),
  );
  rmSync(folder, { recursive: true });
  const head = ["Trace", "Predicted", "By SimGrid", "Difference", "Replay took", "SimGrid took"];
  printTable("Replay beside SimGrid, in seconds:", head, rows);
}
