import { Command, Option } from "commander";
import { readSettings } from "../../lib/settings";
import { accessFromFlags } from "../access-flags";

/** Of the JSON that the command prints. */
const FORMAT_VERSION = 1;

interface StatusFlags {
  readonly json?: boolean;
  readonly stacks?: boolean;
  readonly coordinator?: string;
  readonly tokenFile?: string;
  readonly release?: string;
  readonly namespace?: string;
}

async function showStatus(job: string | undefined, flags: StatusFlags): Promise<void> {
  if (flags.release !== undefined) {
    const { statusOfRelease } = await import("../status/release.js");
    const args = [
      ...(flags.json ? ["--json"] : []),
      ...(flags.stacks ? ["--stacks"] : []),
      ...(job === undefined ? [] : ["--", job]),
    ];
    process.exitCode = statusOfRelease(flags.release, flags.namespace, args);
    return;
  }
  const { gatherStatus } = await import("../status/gather.js");
  const { formatJob } = await import("../status/table.js");
  const jobs = await gatherStatus(
    readSettings(process.env, { ...accessFromFlags(flags), coordinator: flags.coordinator }),
    job,
    flags.stacks,
  );
  if (flags.json) console.log(JSON.stringify({ version: FORMAT_VERSION, jobs }, undefined, 2));
  else
    console.log(
      jobs.map((shown) => formatJob(shown, flags.stacks)).join("\n\n") || "the coordinator has no jobs",
    );
}

export function statusCommand(): Command {
  return new Command("status")
    .description("show what every rank of a running job is doing")
    .argument("[job]", "a job's name, or the process ID of its launcher (default: all jobs)")
    .option("--json", "print JSON in place of a table")
    .option("--stacks", "also show where each rank's JavaScript is, even if it never yields")
    .option(
      "--coordinator <host:port>",
      "ask this coordinator (default: RANKWIRE_COORDINATOR, or your local jobs)",
    )
    .option("--token-file <path>", "a file with that coordinator's token (default: RANKWIRE_TOKEN)")
    .addOption(
      new Option("--release <name>", "ask this Helm release, through kubectl").conflicts("coordinator"),
    )
    .option("--namespace <name>", "the release's namespace (default: kubectl's)")
    .addHelpText("after", "\nWith --coordinator, TLS is set by the RANKWIRE_TLS_* variables.")
    .action(showStatus);
}
