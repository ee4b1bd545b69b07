import { Command } from "commander";
import { basename } from "node:path";
import { checkWritable } from "../output-file";
import {
  addPredictionFlags,
  jobSettingsFromFlags,
  platformFromFlags,
  type PredictionFlags,
} from "../sim/flags";

export function replayCommand(): Command {
  const command = new Command("replay")
    .description("predict the time of a trace in SimGrid's time-independent format")
    .argument("<trace...>", "one file, a file for each rank, or a file that lists such files");
  return addPredictionFlags(command).action(async (paths: string[], flags: PredictionFlags) => {
    const { replay } = await import("../../simulator/replay/replay.js");
    const { report } = await import("../sim/output.js");
    checkWritable(flags.html, "--html");
    const options = { platform: platformFromFlags(flags), timeline: flags.html !== undefined };
    const prediction = await replay(paths, options, jobSettingsFromFlags(flags));
    report(basename(paths[0]!), [prediction], flags, process.stdout);
  });
}
