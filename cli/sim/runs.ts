import { createRequire } from "node:module";
import { basename } from "node:path";
import { pathToFileURL } from "node:url";
import { failureExitCode } from "../../job/report";
import { describeThrown } from "../../lib/describe-thrown";
import { toFailure } from "../../lib/errors";
import { planOf, type SimulationOptions } from "../../simulator/options";
import { type Prediction, SimulationError } from "../../simulator/outcome";
import { formatSeconds } from "../../simulator/report/summary";
import { type Script, Simulation } from "../../simulator/simulation";
import { compileProgram } from "../loader/compile";
import { makeWorkFolder } from "../loader/work-folder";
import { checkWritable } from "../output-file";
import { OWN_LIBRARY } from "../own-package";
import { jobSettingsFromFlags, platformFromFlags, type PredictionFlags } from "./flags";
import { confineExits, Guest } from "./guest";
import { report } from "./output";

export interface SimFlags
  extends PredictionFlags, Pick<SimulationOptions, "jitter" | "timeLimit" | "measureCompute"> {
  readonly ranks: readonly number[];
  readonly seed?: number;
  readonly seeds?: number;
  readonly kill?: SimulationOptions["kills"];
  readonly outage?: SimulationOptions["outages"];
  readonly join?: SimulationOptions["joins"];
}

/** Gives the file that stands for "rankwire", and makes it what the program's dependencies get too. */
function standInLibrary(): string {
  const path = require.resolve("./library");
  createRequire(path)(path);
  require.cache[OWN_LIBRARY] = require.cache[path];
  return path;
}

/** Each rank imports the compiled program under a name of its own, and so has its own copy of its state. */
function scriptOf(module: string, run: string): Script<void> {
  // One at a time: ranks then start in order, and ten thousand of them do not open ten thousand files.
  let loaded = Promise.resolve();
  return {
    run(simulated) {
      const url = `${pathToFileURL(module).href}?run=${run}&rank=${simulated.world.rank}`;
      const previous = loaded;
      let onLoaded!: () => void;
      loaded = new Promise((resolve) => (onLoaded = resolve));
      return previous.then(() => new Guest(simulated).live(url, onLoaded));
    },
  };
}

/** Sends the program's standard output to `write` while `work` runs. */
async function withOutputTo<T>(
  write: NodeJS.WriteStream["write"] | undefined,
  work: () => Promise<T>,
): Promise<T> {
  if (write) process.stdout.write = write;
  try {
    return await work();
  } finally {
    Reflect.deleteProperty(process.stdout, "write");
  }
}

function discard(...args: unknown[]): boolean {
  const callback = args.at(-1);
  if (typeof callback === "function") process.nextTick(callback);
  return true;
}

function describeFault({ rank, cause, threw }: SimulationError): string {
  return threw ? `rank ${rank} failed\n${describeThrown(cause)}` : toFailure(cause).detail;
}

function reportFailure(
  what: string,
  { seed, seconds }: Pick<Prediction, "seed" | "seconds">,
  size: number,
): void {
  const again = `-n ${size} --seed ${seed}`;
  process.stderr.write(
    `rankwire: ${what}\nrankwire: seed ${seed} fails, at ${formatSeconds(seconds)} of virtual time; ${again} repeats it\n`,
  );
}

/** A failed job may have left timers or sockets behind, which would have gone with its processes. */
function exitOnceFlushed(code: number): void {
  process.stdout.write("", () => process.stderr.write("", () => process.exit(code)));
}

/** Runs every size with every seed, and reports each size's first run. */
export async function simulateProgram(
  program: string,
  args: readonly string[],
  flags: SimFlags,
): Promise<void> {
  const { ranks: sizes, seed: firstSeed = 0, seeds = 1 } = flags;
  const common = {
    platform: platformFromFlags(flags),
    kills: flags.kill,
    outages: flags.outage,
    joins: flags.join,
    jitter: flags.jitter,
    timeLimit: flags.timeLimit,
    measureCompute: flags.measureCompute,
  };
  const wantsTimeline = flags.html !== undefined && sizes.length === 1;
  const settings = jobSettingsFromFlags(flags);
  checkWritable(flags.html, "--html");
  const { module } = await compileProgram(program, {
    folder: makeWorkFolder(),
    library: standInLibrary(),
  });
  process.argv = [process.execPath, program, ...args];
  process.setSourceMapsEnabled(true);
  confineExits();

  const many = sizes.length > 1 || seeds > 1;
  const write = many ? discard : flags.json ? process.stderr.write.bind(process.stderr) : undefined;
  const runs: Prediction[] = [];
  for (const size of sizes) {
    for (let seed = firstSeed; seed < firstSeed + seeds; seed++) {
      const plan = planOf({ ...common, size, seed, timeline: wantsTimeline && seed === firstSeed }, settings);
      const simulation = new Simulation({ ...plan, traced: !many }, scriptOf(module, `${size}.${seed}`));
      try {
        const { prediction } = await withOutputTo(write, () => simulation.run());
        const exitCode = Number(process.exitCode ?? 0);
        if (exitCode !== 0) {
          reportFailure(`the program set process.exitCode to ${exitCode}`, prediction, size);
          return exitOnceFlushed(failureExitCode(exitCode));
        }
        if (seed === firstSeed) runs.push(prediction);
      } catch (thrown) {
        if (!(thrown instanceof SimulationError)) throw thrown;
        reportFailure(describeFault(thrown), thrown, size);
        return exitOnceFlushed(failureExitCode(thrown.exitCode));
      }
    }
  }
  report(basename(program), runs, flags, many ? process.stdout : process.stderr);
  if (seeds > 1 && !flags.json)
    process.stdout.write(`Seeds ${firstSeed} to ${firstSeed + seeds - 1} all pass.\n`);
}
