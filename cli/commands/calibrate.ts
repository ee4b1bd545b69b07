import { Command } from "commander";
import { readSettings } from "../../lib/settings";
import { checkWritable } from "../output-file";

export function calibrateCommand(): Command {
  return new Command("calibrate")
    .description("time two ranks of a real job, and fit a platform for sim and replay")
    .option("--out <file>", "write the platform here (default: standard output)")
    .addHelpText(
      "after",
      "\nWith RANKWIRE_COORDINATOR set it joins that job, and otherwise starts one on this machine.",
    )
    .action(async ({ out }: { out?: string }) => {
      const program = require.resolve("../sim/calibration-job");
      const args = out === undefined ? [] : [out];
      checkWritable(out, "--out");
      if (readSettings(process.env).coordinator !== undefined) {
        const { loadProgram } = await import("../loader/load.js");
        return loadProgram({ module: program, program, args });
      }
      const { runLocalJob } = await import("../launch/local-job.js");
      const shape = { size: 2, tagOutput: false, windowReplicas: 1, settings: {} };
      process.exitCode = await runLocalJob({ ...shape, program, args, isBuiltIn: true });
    });
}
