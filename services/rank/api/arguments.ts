import { inspect } from "node:util";
import { MpiError, type MpiErrorCode } from "../../../lib/errors";

export const MAX_TAG = 2 ** 31 - 1;

/** A wrong argument, as an error message shows it. */
export function shown(value: unknown): string {
  return inspect(value, { depth: 0, maxArrayLength: 4, maxStringLength: 40, breakLength: Infinity });
}

export function checkInteger(
  value: unknown,
  name: string,
  first: number,
  last: number,
  code: MpiErrorCode,
): number {
  if (Number.isInteger(value) && (value as number) >= first && (value as number) <= last)
    return value as number;
  throw new MpiError(
    code,
    `\`${name}\` must be a whole number from ${first} to ${last}, not ${shown(value)}`,
  );
}

export function checkTag(value: unknown, name = "tag"): number {
  return checkInteger(value, name, 0, MAX_TAG, "MPI_ERR_TAG");
}

/** A rank or a tag in the place of the options would otherwise read as no options, and so as a wildcard. */
export function checkOptions(options: unknown, example: string): void {
  if (options === undefined || (typeof options === "object" && !ArrayBuffer.isView(options))) return;
  throw new MpiError("MPI_ERR_ARG", `expected options such as ${example}, not ${shown(options)}`);
}
