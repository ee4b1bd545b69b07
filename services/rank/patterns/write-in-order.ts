import type { FileHandle } from "node:fs/promises";
import type { Together } from "../errors/all-or-none";
import { describeValue } from "../../../lib/describe-value";
import { bytesOf, isTypedArray, type TypedArray } from "../../../lib/element-types";
import { MpiError } from "../../../lib/errors";
import { checkKnownOptions } from "../api/known-options";
import type { Communicator } from "../api/communicators/communicator";
import { channelOf } from "../api/communicators/state";
import type { Abortable } from "../api/point-to-point/message-types";
import { writeOutput } from "../files/output-file";
import { checkSame, fileError, together } from "./file-steps";
import { privately } from "./privately";

/** Node refuses a single write of 2 GiB. */
const MOST_BYTES_AT_ONCE = 2 ** 30;

/** Options of writeInOrder. */
export interface WriteInOrderOptions extends Abortable {
  /** Adds to the file's end, in place of replacing the file. */
  append?: boolean | undefined;
}

/**
 * MPI_File_write_ordered: writes every rank's piece to one file, in rank order, and resolves when the file is
 * complete. A string is written as UTF-8, and a typed array as its bytes. All ranks must see the same folder.
 * A regular file is replaced in one step, so a failure or a kill leaves the old one.
 */
export async function writeInOrder(
  world: Communicator,
  path: string,
  piece: string | TypedArray,
  options?: WriteInOrderOptions,
): Promise<void> {
  checkKnownOptions("writeInOrder", options, channelOf(world).endpoint);
  if (typeof path !== "string")
    throw new MpiError("MPI_ERR_ARG", `\`path\` must be a string, not ${describeValue(path)}`);
  if (typeof piece !== "string" && !isTypedArray(piece))
    throw new MpiError(
      "MPI_ERR_TYPE",
      `a piece must be a string or a typed array, not ${describeValue(piece)}`,
    );
  const data = typeof piece === "string" ? Buffer.from(piece) : piece;
  const written = privately(world, "writeInOrder", options?.signal, async function* (own) {
    await write(own, path, data, options?.append === true);
    yield;
  });
  await written.next();
  await written.return();
}

async function write(own: Communicator, path: string, data: TypedArray, append: boolean): Promise<void> {
  const onAll: Together = (step) =>
    together(own, async () => {
      try {
        return await step();
      } catch (error) {
        throw fileError(error, `write ${path}`, own);
      }
    });
  // No rank is still reading after this, so the output may replace the input.
  await checkSame(own, "the path or `append` of writeInOrder", [path, append]);
  await writeOutput({ rank: own.rank, together: onAll }, path, append, async (file, output) => {
    let end = output.start;
    const starts = (await own.allgather(data.byteLength)).map((length) => (end += length) - length);
    await onAll(async () => {
      await writePiece(file, data, starts[own.rank]!);
      // Otherwise a loss of power could keep the renaming and lose the data.
      if (output.draft !== undefined && data.byteLength > 0) await file.datasync();
    });
    return end;
  });
}

async function writePiece(file: FileHandle, data: TypedArray, start: number): Promise<void> {
  for (let done = 0; done < data.byteLength;) {
    const length = Math.min(data.byteLength - done, MOST_BYTES_AT_ONCE);
    done += (await file.write(bytesOf(data, done, length), 0, length, start + done)).bytesWritten;
  }
}
