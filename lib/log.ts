import type { Settings } from "./settings";
import { jobTrace } from "./tracing/ids";

export interface LogFields {
  readonly job?: string | undefined;
  /** With `job`, it gives the line its trace ID. */
  readonly generation?: string | undefined;
  readonly rank?: number | undefined;
  readonly [name: string]: string | number | undefined;
}

/** `plain` is the line for people, while logs are not JSON. Without it, they get none. */
type Write = (fields: LogFields, message: string, plain?: string) => void;

export type Log = Readonly<Record<"info" | "warn" | "error", Write>>;

function jsonLog(base: LogFields): Log {
  // eslint-disable-next-line @typescript-eslint/no-require-imports -- pino loads only where it is used
  const pino = require("pino") as typeof import("pino");
  const logger = pino(
    { timestamp: pino.stdTimeFunctions.isoTime, formatters: { level: (level) => ({ level }) } },
    { write: (line) => void process.stderr.write(line) },
  );
  const at =
    (level: keyof Log): Write =>
    (fields, message) => {
      const all = { ...base, ...fields };
      const { job, generation } = all;
      const trace = job !== undefined && generation !== undefined ? jobTrace({ job, generation }) : undefined;
      logger[level]({ ...all, trace_id: trace?.root.traceId }, "%s", message);
    };
  return { info: at("info"), warn: at("warn"), error: at("error") };
}

/** Writes to standard error. `base` goes into every line of JSON. */
export function createLog({ logJson }: Partial<Settings>, base: LogFields = {}): Log {
  if (logJson) return jsonLog(base);
  const write: Write = (_fields, _message, plain) => {
    if (plain !== undefined) process.stderr.write(`${plain}\n`);
  };
  return { info: write, warn: write, error: write };
}

/** Says how a service stands. For people and scripts, that is a line on standard output. */
export function announce(
  settings: Partial<Settings>,
  service: string,
  message: string,
  fields: LogFields = {},
): void {
  if (settings.logJson) jsonLog({ service }).info(fields, message);
  else console.log(message);
}
