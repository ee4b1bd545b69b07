import { join } from "node:path";
import { Command } from "commander";
import { MpiError } from "../../lib/errors";
import { parseCase, STANDARD_CASES } from "../bench/cases";
import { addJobFlags, type JobFlags, jobShape } from "../job-flags";

export function benchCommand(): Command {
  const command = new Command("bench")
    .description("time messages, collectives and fences on this machine")
    .argument("[cases...]", `what to time (default: ${STANDARD_CASES.join(" ")})`)
    .option("--json", "print one JSON object a case");
  return addJobFlags(command).action(async (cases: string[], flags: JobFlags & { json?: boolean }) => {
    cases.forEach(parseCase);
    if (flags.ranks < 2) throw new MpiError("MPI_ERR_ARG", "a benchmark needs at least two ranks: pass -n 2");
    const { runLocalJob } = await import("../launch/local-job.js");
    const program = join(__dirname, "..", "bench", "program.js");
    const args = flags.json ? ["--json", ...cases] : cases;
    process.exitCode = await runLocalJob({ ...jobShape(flags), program, args, isBuiltIn: true });
  });
}
