// Which bytes of which files are a rank's. The files are laid end to end, and cut into even blocks.
import { open, stat } from "node:fs/promises";
import { MpiError } from "../../../lib/errors";
import { encodingOf } from "../../../lib/text-encoding";
import type { Communicator } from "../api/communicators/communicator";
import { blockOwner, blockRange } from "./blocks";
import { fileError, together } from "./file-steps";
import { isGzip, MARK_BYTES } from "./plain-text";

/** About how much text a gzipped byte stands for. It affects only the balance. */
const GZIP_RATIO = 5;

interface TextFile {
  readonly path: string;
  readonly size: number;
  /** Only a plain file can be entered in the middle. */
  readonly form: "plain" | "gzip" | "utf-16";
}

/** The lines of a file that start at a byte from `start` up to `end`. */
export interface FileShare extends TextFile {
  readonly start: number;
  readonly end: number;
}

async function survey(path: string): Promise<TextFile> {
  const status = await stat(path);
  if (!status.isFile()) {
    const advice = status.isDirectory() ? "pass the files in it" : "save its contents to one";
    throw new MpiError("MPI_ERR_BAD_FILE", `${path} is not a regular file: ${advice}`);
  }
  const file = await open(path);
  const { buffer, bytesRead } = await file.read(Buffer.allocUnsafe(MARK_BYTES)).finally(() => file.close());
  const head = buffer.subarray(0, bytesRead);
  return {
    path,
    size: status.size,
    form: isGzip(head) ? "gzip" : encodingOf(head) === "utf-8" ? "plain" : "utf-16",
  };
}

/** Each file is looked at by one rank, so all ranks plan with the same sizes even if a file grows. */
export async function planShares(own: Communicator, paths: readonly string[]): Promise<FileShare[]> {
  const surveys = await together(own, async () => {
    const { start, end } = blockRange(paths.length, own);
    const found: TextFile[] = [];
    for (const path of paths.slice(start, end)) {
      found.push(
        await survey(path).catch((error: unknown) => {
          throw fileError(error, `read ${path}`, own);
        }),
      );
    }
    return found;
  });
  const files = surveys.flat().filter(({ size }) => size > 0);
  const weightOf = ({ size, form }: TextFile): number => (form === "gzip" ? GZIP_RATIO * size : size);
  const total = files.reduce((sum, file) => sum + weightOf(file), 0);
  const block = blockRange(total, own);

  let passed = 0;
  return files.flatMap((file) => {
    const offset = passed;
    passed += weightOf(file);
    if (file.form !== "plain") {
      const middle = Math.floor((offset + passed) / 2);
      return blockOwner(middle, total, own) === own.rank ? { ...file, start: 0, end: file.size } : [];
    }
    const [start, end] = [Math.max(block.start - offset, 0), Math.min(block.end - offset, file.size)];
    return start < end ? { ...file, start, end } : [];
  });
}
