// What every rank of `rankwire tune` runs.
import { renameSync, writeFileSync } from "node:fs";
import { Command } from "commander";
import { run } from "../../job/run";
import { channelOf } from "../../services/rank/api/communicators/state";
import { geometryOf } from "../../services/rank/collectives/shapes/geometry";
import { formatTuning } from "../../services/rank/collectives/tuning/format";
import { describeContest, rulesFrom, summarize } from "./findings";
import { addTuneFlags, type TuneFlags } from "./flags";
import { type Contest, contest, familiesNamed, sizesFor, warmUp } from "./measure";

void run(async (world) => {
  const flags = addTuneFlags(new Command("tune")).parse().opts<TuneFlags>();
  const plan = familiesNamed(flags.collectives).map((family) => ({
    family,
    sizes: sizesFor(family, world.size, flags.maxBytes),
  }));
  const total = String(plan.reduce((sum, { sizes }) => sum + sizes.length, 0));
  // A check's findings are its output. Otherwise they are progress, and standard output may be the file.
  const say = (line: string): void => {
    if (world.rank === 0) (flags.check ? process.stdout : process.stderr).write(`${line}\n`);
  };

  const contests: Contest[] = [];
  for (const { family, sizes } of plan) {
    await warmUp(world, family, flags.sampleTime);
    for (const bytes of sizes) {
      contests.push(await contest(world, family, bytes, flags.sampleTime));
      say(
        `[${String(contests.length).padStart(total.length)}/${total}] ${describeContest(contests.at(-1)!)}`,
      );
    }
  }
  if (contests.length > 0) say(summarize(contests));
  if (flags.check || world.rank !== 0) return;

  const nodes = geometryOf(channelOf(world)).nodes.length;
  const comment = `Measured by rankwire tune on ${new Date().toISOString().slice(0, 10)}, with Node ${process.version}`;
  const text = formatTuning(rulesFrom(contests, world.size, nodes), comment);
  if (flags.output === "-") return void process.stdout.write(text);
  // A job that starts meanwhile reads the old file or the new one, never half of it.
  const draft = `${flags.output}.${process.pid}.tmp`;
  writeFileSync(draft, text);
  renameSync(draft, flags.output);
  say(`Wrote ${flags.output}. Use it with: rankwire run -n ${world.size} --tuning ${flags.output} PROGRAM`);
});
