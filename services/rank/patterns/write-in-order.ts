import { constants, type FileHandle, open } from "node:fs/promises";
import { describeValue } from "../../../lib/describe-value";
import { bytesOf, isTypedArray, type TypedArray } from "../../../lib/element-types";
import { MpiError } from "../../../lib/errors";
import { checkKnownOptions } from "../api/known-options";
import type { Communicator } from "../api/communicator";
import type { Abortable } from "../api/message-types";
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
 */
export async function writeInOrder(
  world: Communicator,
  path: string,
  piece: string | TypedArray,
  options?: WriteInOrderOptions,
): Promise<void> {
  checkKnownOptions("writeInOrder", options, world.channel.endpoint);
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
  const withFile = async <T>(flags: string | number, use: (file: FileHandle) => Promise<T>): Promise<T> => {
    try {
      const file = await open(path, flags);
      return await use(file).finally(() => file.close());
    } catch (error) {
      throw fileError(error, `write ${path}`, own);
    }
  };
  const sizeAtRoot = async (flags: string): Promise<number> => {
    const measure = async (file: FileHandle): Promise<number> => (await file.stat()).size;
    return (await together(own, async () => (own.rank === 0 ? withFile(flags, measure) : 0)))[0]!;
  };

  // No rank is still reading after this, so the output may replace the input.
  await checkSame(own, "the path or `append` of writeInOrder", [path, append]);
  let end = await sizeAtRoot(append ? "a" : "w");
  const starts = (await own.allgather(data.byteLength)).map((length) => (end += length) - length);
  await together(own, () =>
    withFile(constants.O_WRONLY, async (file) => {
      for (let done = 0; done < data.byteLength;) {
        const length = Math.min(data.byteLength - done, MOST_BYTES_AT_ONCE);
        const bytes = bytesOf(data, done, length);
        done += (await file.write(bytes, 0, length, starts[own.rank]! + done)).bytesWritten;
      }
    }),
  );
  const size = await sizeAtRoot("a");
  if (size === end) return;
  throw new MpiError(
    "MPI_ERR_IO",
    `rank 0 finds ${size} bytes in ${path}, not ${end}: write to a regular file in a folder that all ranks share`,
  );
}
