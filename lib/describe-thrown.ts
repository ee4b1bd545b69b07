import { inspect } from "node:util";
import { messageOf } from "./errors";

/** What a program threw, with its stack, its cause and its own properties, as Node would print it. */
export function describeThrown(thrown: unknown): string {
  if (typeof thrown === "string") return thrown;
  // A wrong command line is no fault of the program's, and its stack is all Node's.
  const code = (thrown as { code?: unknown } | null | undefined)?.code;
  return typeof code === "string" && code.startsWith("ERR_PARSE_ARGS_") ? messageOf(thrown) : inspect(thrown);
}
