// Attachments of a client on this machine need not pass through gRPC, which copies them many times on either side.
import { closeSync, openSync, readlinkSync, readSync, writeSync } from "node:fs";
import { messageOf, MpiError } from "../../../lib/errors";
import type { MemoryFile } from "../../../proto/generated/rankwire/v1/session";
import type { Parts } from "./chunks";

function pathOf({ pid, descriptor }: MemoryFile): string {
  return `/proc/${pid}/fd/${descriptor}`;
}

/** The name proves that it is the client's file, and not what has those numbers in another PID namespace. */
export function isReachable(file: MemoryFile): boolean {
  try {
    return readlinkSync(pathOf(file)) === `/memfd:rankwire-${file.key} (deleted)`;
  } catch {
    return false;
  }
}

/** Reads or writes arrays that lie one after another from the start of the file. */
export function transfer(file: MemoryFile, direction: "read" | "write", arrays: Parts): void {
  const move: (
    descriptor: number,
    array: Uint8Array,
    offset: number,
    length: number,
    position: null,
  ) => number = direction === "read" ? readSync : writeSync;
  let descriptor: number | undefined;
  try {
    if (!isReachable(file)) throw new Error("there is no such file");
    descriptor = openSync(pathOf(file), "r+");
    for (const array of arrays) {
      for (let done = 0, count; done < array.length; done += count) {
        count = move(descriptor, array, done, array.length - done, null);
        if (count === 0) throw new Error("it is shorter than the attachments");
      }
    }
  } catch (thrown) {
    throw new MpiError(
      "MPI_ERR_BUFFER",
      `cannot ${direction} the client's memory file: ${messageOf(thrown)}`,
    );
  } finally {
    if (descriptor !== undefined) closeSync(descriptor);
  }
}
