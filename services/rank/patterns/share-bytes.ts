// The bytes of a share of a file, in batches of whole lines.
import { createReadStream } from "node:fs";
import { pipeline } from "node:stream";
import { MpiError } from "../../../lib/errors";
import { formatBytes } from "../../../lib/quantities";
import type { FileShare } from "./file-shares";
import { NEWLINE, recoded } from "./plain-text";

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
  for await (const chunk of readRange(path, passed, size)) {
    const newline = chunk.indexOf(NEWLINE);
    if (newline >= 0) return passed + newline + 1;
    checkLineLength((passed += chunk.length) - position, path);
  }
  return size;
}

async function* chunksOf(share: FileShare): AsyncGenerator<Buffer> {
  const chunks = readRange(
    share.path,
    await lineStart(share, share.start),
    await lineStart(share, share.end),
  );
  if (share.form === "plain") yield* chunks;
  else if (share.form === "recoded") yield* recoded(chunks);
  // A failure of either stage reaches the reader of the last.
  else
    yield* recoded(pipeline(chunks, process.getBuiltinModule("node:zlib").createGunzip(), () => undefined));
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
  for await (const chunk of readRange(share.path, 0, await lineStart(share, share.start)))
    for (let at = chunk.indexOf(NEWLINE); at >= 0; at = chunk.indexOf(NEWLINE, at + 1)) count++;
  return count;
}
