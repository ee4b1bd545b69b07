import { createLog } from "../lib/log";
import { OptionNames, type Warner } from "../lib/option-names";
import { readSettings } from "../lib/settings";

const NONE = new OptionNames([], {
  ignoresUnknown: true,
  otherwise: "a job's settings come from the flags of `rankwire run`, or from RANKWIRE_* variables",
});

/** These calls come before the process has a rank, or after. */
const PROCESS: Warner = {
  warn: (message) => createLog(readSettings(process.env)).warn({}, message, `rankwire: warning: ${message}`),
};

/** `run`, `init` and `finalize` take no options. As callbacks they are given other things, which mean nothing. */
export function warnOfOptions(call: "run" | "init" | "finalize", given: unknown): void {
  if (typeof given === "object" && given !== null) NONE.check(call, given, PROCESS);
}
