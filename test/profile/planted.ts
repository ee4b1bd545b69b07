// Programs that are slow for one known reason. Their work is a stretch of the clock, so a busy machine changes little.
import { join } from "node:path";
import { type JobOptions, scratchFolder, startRankwire } from "../support/launch";

const spin = (name: string) => `function ${name}(ms: number): void {
  for (const end = Date.now() + ms; Date.now() < end; );
}`;

/** The interface is not in the compiled script, so only lines of the source come out right. */
export const planted = (functions: string[], body: string) => `import { run } from "rankwire";

interface Unused {
  value: number;
}

${functions.map(spin).join("\n")}

await run(async (world) => {${body}
});
`;

export const IMBALANCE = planted(
  ["relax", "refine"],
  `
  for (let step = 0; step < 10; step++) {
    relax(10);
    if (world.rank === 1) refine(150);
    await world.allreduce(step, "sum");
  }
  if (world.rank === 0) await world.send(new Uint8Array(3 << 20), { dest: 1 });
  if (world.rank === 1) await world.recv();`,
);

export const STALL = planted(
  ["warmUp", "compact"],
  `
  for (let step = 0; step < 300; step++) {
    if (world.rank === 2 && step < 30) warmUp(10);
    if (world.rank === 1 && step === 250) compact(3000);
    await world.allreduce(new Float64Array(100), "sum");
  }`,
);

export const FLOOD = planted(
  [],
  `
  for (let index = 0; index < 30_000; index++) {
    if (world.rank === 0) await world.send(Float64Array.of(index), { dest: 1 });
    else await world.recv();
  }`,
);

export const CONTENDED_LOCK = planted(
  ["update"],
  `
  await using window = await world.allocateWindow(Float64Array, 1);
  for (let turn = 0; turn < 8; turn++) {
    await window.lock(0);
    update(60);
    await window.unlock(0);
  }`,
);

export const SWEEP = planted(
  ["solve"],
  `
  for await (const result of parallelMap(world, Array(10).fill(20), solve));`,
).replace("{ run }", "{ parallelMap, run }");

/** The file and line at which `text` first stands, as a pattern. */
export function lineOf(source: string, text: string): string {
  return `program\\.ts:${source.slice(0, source.indexOf(text)).split("\n").length}`;
}

/** Starts a job with `--profile`, in a folder of its own. */
export function startProfiled(size: number, source: string, { flags = [], env }: JobOptions = {}) {
  const cwd = scratchFolder({ "program.ts": source });
  const command = ["run", "-n", `${size}`, "--profile", "report.html", ...flags, "program.ts"];
  return { ...startRankwire(command, { cwd, env }), folder: cwd, report: join(cwd, "report.html") };
}
