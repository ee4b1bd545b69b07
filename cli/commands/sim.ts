import { Command } from "commander";
import { MpiError } from "../../lib/errors";
import { MAX_RANKS } from "../../lib/protocol";
import { MAX_SEED } from "../../lib/random";
import { findProgram } from "../loader/program-file";
import { append, countFlag } from "../setting-flags";
import { addPredictionFlags } from "../sim/flags";
import type { SimFlags } from "../sim/runs";

const MAX_SEEDS = 1e9;

function parseSizes(text: string): number[] {
  const sizes = text.split(",").map((size) => countFlag("-n", MAX_RANKS)(size.trim()));
  return [...new Set(sizes)].sort((a, b) => a - b);
}

function parseSeed(text: string): number {
  return text === "0" ? 0 : countFlag("--seed", MAX_SEED)(text);
}

function addKill(text: string, kills: SimFlags["kill"] = []): SimFlags["kill"] {
  const [, rank, at] = /^(\d+)@(.+)$/.exec(text) ?? [];
  if (at !== undefined) return [...kills, { rank: Number(rank), at }];
  throw new MpiError(
    "MPI_ERR_ARG",
    `--kill takes a rank and a time, such as 3@2ms, not ${JSON.stringify(text)}`,
  );
}

function addOutage(text: string, outages: SimFlags["outage"] = []): SimFlags["outage"] {
  const [, at, until] = /^(.+?)\.\.(.+)$/.exec(text) ?? [];
  if (at !== undefined && until !== undefined) return [...outages, { at, until }];
  throw new MpiError("MPI_ERR_ARG", `--outage takes two times, such as 2ms..5s, not ${JSON.stringify(text)}`);
}

export function simCommand(): Command {
  const command = new Command("sim")
    .description("run a program on simulated ranks, in virtual time")
    .argument("<program>", "a .ts, .mts, .js or .mjs file")
    .argument("[args...]", "passed to every rank")
    .passThroughOptions()
    .requiredOption(
      "-n, --ranks <n>",
      "the number of ranks; a list such as 4,16,64 makes a sweep",
      parseSizes,
    )
    .option(
      "--seed <n>",
      "0 is the plain prediction, and every other seed another order of arrival",
      parseSeed,
    )
    .option(
      "--seeds <n>",
      "try this many seeds, and stop at the first that fails",
      countFlag("--seeds", MAX_SEEDS),
    )
    .option("--jitter <time>", "the longest that a seed holds a message back (default: 20 latencies)")
    .option("--kill <rank@time>", "end a rank at a virtual time; may be repeated", addKill)
    .option(
      "--outage <from..until>",
      "lose the coordinator for that virtual time; may be repeated",
      addOutage,
    )
    .option("--join <time>", "start one more rank then, which waits for grow(); may be repeated", append)
    .option("--time-limit <time>", "fail at this virtual time")
    .option("--measure-compute", "charge each rank the real time that its code runs");
  return addPredictionFlags(command).action(async (program: string, args: string[], flags: SimFlags) => {
    const path = findProgram(program);
    const { simulateProgram } = await import("../sim/runs.js");
    await simulateProgram(path, args, flags);
  });
}
