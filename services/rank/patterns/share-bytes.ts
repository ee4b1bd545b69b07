// The bytes of a share of a file, in batches of whole lines that end in LF.
import { createReadStream } from "node:fs";
import { pipeline } from "node:stream";
import { MpiError } from "../../../lib/errors";
import { formatBytes } from "../../../lib/quantities";
import type { FileShare } from "./file-shares";
import { asUtf8, NEWLINE, RETURN, withNewlines } from "./plain-text";

/** A batch with its last line stays within the longest string that V8 can make. */
export const MOST_BATCH_BYTES = 2 ** 27;
const MOST_LINE_BYTES = 2 ** 28;

function checkLineLength(bytes: number, path: string): void {
  if (bytes <= MOST_LINE_BYTES) return;
  throw new MpiError(
    "MPI_ERR_BAD_FILE",
    `${path} has a line of over ${formatBytes(MOST_LINE_BYTES)}: is it text?`,
  );
}

async function* readRange(path: string, start: number, end: number): AsyncGenerator<Buffer> {
  if (start >= end) return;
  const stream = createReadStream(path, { start, end: end - 1 });
  yield* stream;
  if (stream.bytesRead === end - start) return;
  throw new MpiError(
    "MPI_ERR_IO",
    `${path} has become shorter, or differs between ranks: leave it alone while it is read`,
  );
}

/** Where the first line at or after `position` starts. */
async function lineStart({ path, size }: FileShare, position: number): Promise<number> {
  if (position === 0 || position === size) return position;
  let passed = position - 1;
  let afterReturn = false;
  for await (const chunk of readRange(path, passed, size)) {
    for (const byte of chunk) {
      if (byte === NEWLINE) return passed + 1;
      if (afterReturn) return passed;
      afterReturn = byte === RETURN;
      passed++;
    }
    checkLineLength(passed - position, path);
  }
  return size;
}

async function* chunksOf(share: FileShare): AsyncGenerator<Buffer> {
  let chunks: AsyncIterable<Buffer> = readRange(
    share.path,
    await lineStart(share, share.start),
    await lineStart(share, share.end),
  );
  // A failure of either stage reaches the reader of the last.
  if (share.form === "gzip")
    chunks = pipeline(chunks, process.getBuiltinModule("node:zlib").createGunzip(), () => undefined);
  yield* withNewlines(share.form === "plain" ? chunks : asUtf8(chunks));
}

/** Each batch ends with the line that brings it to `batchBytes`. */
export async function* batchesOf(share: FileShare, batchBytes: number): AsyncGenerator<Buffer> {
  let held: Buffer[] = [];
  let heldBytes = 0;
  for await (let chunk of chunksOf(share)) {
    for (let newline; (newline = chunk.indexOf(NEWLINE, Math.max(batchBytes - heldBytes - 1, 0))) >= 0;) {
      yield Buffer.concat([...held, chunk.subarray(0, newline + 1)]);
      [held, heldBytes, chunk] = [[], 0, chunk.subarray(newline + 1)];
    }
    held.push(chunk);
    checkLineLength((heldBytes += chunk.length) - batchBytes, share.path);
  }
  if (heldBytes > 0) yield Buffer.concat(held);
}

/** How many lines of the file belong to lower ranks. It reads them all. */
export async function linesBefore(share: FileShare): Promise<number> {
  let count = 0;
  for await (const chunk of withNewlines(readRange(share.path, 0, await lineStart(share, share.start))))
    for (let at = chunk.indexOf(NEWLINE); at >= 0; at = chunk.indexOf(NEWLINE, at + 1)) count++;
  return count;
}
