import { isTypedArray } from "../../../lib/element-types";
import { MpiError, type MpiErrorCode } from "../../../lib/errors";
import { checkInteger, shown } from "./arguments";

/** A copy of an array or a typed array, which must have `length` entries if that is given. */
export function checkEntries(value: unknown, name: string, code: MpiErrorCode, length?: number): unknown[] {
  const isList = Array.isArray(value) || isTypedArray(value);
  if (isList && (length === undefined || value.length === length)) return Array.from<unknown>(value);
  const wanted = length === undefined ? "a list" : `a list of length ${length}`;
  throw new MpiError(code, `\`${name}\` must be ${wanted}, not ${shown(value)}`);
}

/** Ranks of a group of `size`. */
export function checkRanks(value: unknown, name: string, size: number): number[] {
  return checkEntries(value, name, "MPI_ERR_ARG").map((rank, index) =>
    checkRank(rank, `${name}[${index}]`, size),
  );
}

export function checkRank(value: unknown, name: string, size: number): number {
  if (size === 0)
    throw new MpiError("MPI_ERR_RANK", `\`${name}\` is ${shown(value)}, but the group is empty`);
  return checkInteger(value, name, 0, size - 1, "MPI_ERR_RANK");
}

export function checkFlag(value: unknown, name: string): boolean {
  if (typeof value === "boolean") return value;
  throw new MpiError("MPI_ERR_ARG", `\`${name}\` must be true or false, not ${shown(value)}`);
}

/** One for each of `length` dimensions. */
export function checkFlags(value: unknown, name: string, length: number): boolean[] {
  return checkEntries(value, name, "MPI_ERR_DIMS", length).map((flag, index) =>
    checkFlag(flag, `${name}[${index}]`),
  );
}
