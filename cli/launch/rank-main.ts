// The entry point of each rank's process under the launcher.
import { readFileSync, writeFileSync } from "node:fs";
import "../../index";
import { installHost } from "../../job/host";
import { describeThrown } from "../../job/report";
import { onUncaught } from "../../job/uncaught";
import { loadProgram } from "../loader/load";
import { LINK_DESCRIPTOR, type RankNews, type Start } from "./rank-link";

function tell(news: RankNews): void {
  try {
    writeFileSync(LINK_DESCRIPTOR, `${JSON.stringify(news)}\n`);
  } catch {
    // The launcher is gone, and its guardian is about to end this process.
  }
}

/** Node queues writes to a pipe in memory and drops them at exit. A rank that never yields would never send them. */
function writeAtOnce(stream: NodeJS.WriteStream): void {
  (stream as { _handle?: { setBlocking?(blocking: boolean): void } })._handle?.setBlocking?.(true);
}

/** For errors outside `run`, such as at the top of the program, which every rank would otherwise print. */
function lastResort(thrown: unknown): void {
  tell({
    kind: "report",
    text: `rank ${process.env.RANKWIRE_RANK ?? "?"} failed\n${describeThrown(thrown)}`,
  });
  process.exit(1);
}

writeAtOnce(process.stdout);
writeAtOnce(process.stderr);
installHost({
  joining: () => tell({ kind: "joining" }),
  finalized: () => tell({ kind: "finalized" }),
  report: (text) => tell({ kind: "report", text }),
});
onUncaught(lastResort);

const start = JSON.parse(readFileSync(LINK_DESCRIPTOR, "utf8")) as Start;
Object.assign(process.env, start.environment);

// As under plain Node, a top-level await that nothing can settle is a failure.
function reportUnsettled(): void {
  if (process.exitCode !== undefined || process.listenerCount("beforeExit") > 1) return;
  tell({ kind: "report", text: "the program's top-level await never settled" });
  process.exitCode = 13;
}
process.on("beforeExit", reportUnsettled);
void loadProgram(start).finally(() => process.off("beforeExit", reportUnsettled));
