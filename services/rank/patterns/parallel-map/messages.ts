// What the root of a parallel map and its workers say to each other.
import { decodeValue, encodeValue } from "../../../../lib/values";

export const ROOT = 0;
/** What a profile calls the root's messages. Its waits for its workers are no loss. */
export const DEALING = "parallelMap's dealing";
export const BATCH_TAG = 0;
export const ANSWER_TAG = 1;

/** A worker answers once it has worked this long. That keeps messages rare, and the workers' loads even. */
export const SLICE_SECONDS = 0.01;
/** A batch or an answer ends with the value that takes it past this size. */
export const SLICE_BYTES = 2 ** 20;

/** A value as it was when it was given. A batch leaves later, and the program may reuse its objects meanwhile. */
export type Captured = number | boolean | bigint | string | undefined | Uint8Array;

export function capture(value: unknown): Captured {
  const isPrimitive = typeof value !== "object" && typeof value !== "function" && typeof value !== "symbol";
  return isPrimitive ? (value as Captured) : encodeValue(value);
}

export function restore(captured: Captured): unknown {
  return typeof captured === "object" ? decodeValue(captured) : captured;
}

export function sizeOf(captured: Captured): number {
  return typeof captured === "object" || typeof captured === "string" ? captured.length : 8;
}

/** The root sends `undefined` in place of a batch to end the map. */
export interface ItemBatch {
  readonly indices: Float64Array;
  readonly items: readonly Captured[];
  readonly timeoutSeconds: number | undefined;
}

/**
 * Settles the first items of a batch, and hands back those that the worker has not begun. A worker's first answer
 * is empty, and says that it is ready.
 */
export interface Answer {
  readonly values: readonly Captured[];
  readonly seconds: number;
  /** The item after the values failed. */
  readonly failure?: { readonly thrown: Captured; readonly isTimeout: boolean };
  /** The item after the values is still running, and gets an answer of its own. */
  readonly isUnfinished?: true;
}

/** Such as "item 7" or "one of 40 items from 7 on". */
export function describeItems(count: number, first: number): string {
  return count === 1 ? `item ${first}` : `one of ${count} items from ${first} on`;
}
