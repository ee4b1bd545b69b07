// Reading and writing one open file at positions.
import { readSync, writeSync } from "node:fs";
import { constants, type FileHandle, open, stat } from "node:fs/promises";
import { performance } from "node:perf_hooks";
import { MpiError } from "../../../lib/errors";

/** Below this size, the trip to Node's thread pool costs more than the system call. */
const SMALL_BYTES = 64 * 1024;
/** Small pieces keep the event loop waiting for no longer than this. */
const TURN_MS = 5;

const irregular = (path: string): MpiError =>
  new MpiError("MPI_ERR_BAD_FILE", `${path} is not a regular file: pass the path of one`);

/** A path that names nothing passes, as does one that cannot be looked up, which its opening will report. */
export async function checkRegular(path: string): Promise<void> {
  if ((await stat(path).catch(() => undefined))?.isFile() === false) throw irregular(path);
}

export async function openRegular(path: string, flags: number): Promise<FileHandle> {
  // The opening of a named pipe would otherwise wait for its other end.
  const handle = await open(path, flags | constants.O_NONBLOCK);
  if ((await handle.stat()).isFile()) return handle;
  await handle.close();
  throw irregular(path);
}

/** `read` and `write` give no promise if they are done at once, as a call may have millions of pieces. */
export class Disk {
  readonly handle: FileHandle;
  readonly path: string;
  #turnEndsMs = 0;

  constructor(handle: FileHandle, path: string) {
    this.handle = handle;
    this.path = path;
  }

  async size(): Promise<number> {
    return (await this.handle.stat()).size;
  }

  write(bytes: Uint8Array, start: number, length: number, position: number): Promise<void> | undefined {
    const done = this.#mayBlock(length) ? writeSync(this.handle.fd, bytes, start, length, position) : 0;
    return done === length ? undefined : this.#finish("write", bytes, start, length, position, done);
  }

  read(bytes: Uint8Array, start: number, length: number, position: number): Promise<void> | undefined {
    const done = this.#mayBlock(length) ? readSync(this.handle.fd, bytes, start, length, position) : 0;
    return done === length ? undefined : this.#finish("read", bytes, start, length, position, done);
  }

  #mayBlock(length: number): boolean {
    return length < SMALL_BYTES && performance.now() < this.#turnEndsMs;
  }

  async #finish(
    way: "read" | "write",
    bytes: Uint8Array,
    start: number,
    length: number,
    position: number,
    done: number,
  ): Promise<void> {
    while (done < length) {
      const rest = [bytes, start + done, length - done, position + done] as const;
      const moved =
        way === "write"
          ? (await this.handle.write(...rest)).bytesWritten
          : (await this.handle.read(...rest)).bytesRead;
      if (moved === 0)
        throw new MpiError(
          "MPI_ERR_IO",
          `${this.path} was cut short while it was in use: let one job use it at a time`,
        );
      done += moved;
    }
    this.#turnEndsMs = performance.now() + TURN_MS;
  }
}
