import { appendFileSync, mkdirSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { messageOf } from "../../../lib/errors";
import type { EndpointParts } from "../messaging/endpoint";
import { bothObservers } from "../both-observers";
import { ReplayRecorder } from "./recorder";
import { TraceWriter } from "./trace-writer";

/** The file that lists the ranks' files. */
const TRACE_LIST = "trace.txt";

/** A rank's parts, with a recorder among them if the settings ask for one. */
export function withRecording<Parts extends EndpointParts>(parts: Parts): Parts {
  const { settings, roster, control, clock, warn } = parts;
  if (settings.record === undefined) return parts;
  const folder = resolve(settings.record);
  const fileOf = (rank: number): string => join(folder, `rank-${rank}.txt`);
  let broken = false;
  // A job's results matter more than its trace.
  const attempt = (write: () => void): void => {
    try {
      if (!broken) write();
    } catch (thrown) {
      broken = true;
      warn(`cannot record into ${folder}, so the trace is incomplete: ${messageOf(thrown)}`);
    }
  };
  attempt(() => {
    mkdirSync(folder, { recursive: true });
    writeFileSync(fileOf(roster.rank), "");
    if (roster.rank > 0) return;
    writeFileSync(join(folder, TRACE_LIST), roster.members.map((_, rank) => `${fileOf(rank)}\n`).join(""));
  });
  const writer = new TraceWriter(roster.rank, (text) =>
    attempt(() => appendFileSync(fileOf(roster.rank), text)),
  );
  const recorder = new ReplayRecorder(roster.rank, writer, () => clock.now());
  const recordedControl: EndpointParts["control"] = {
    listen: (listener) => control.listen(listener),
    send(request) {
      if (request.$case === "finalize") recorder.finalize();
      control.send(request);
    },
    close() {
      writer.flush(true);
      control.close();
    },
  };
  return { ...parts, control: recordedControl, observer: bothObservers(parts.observer, recorder) };
}
