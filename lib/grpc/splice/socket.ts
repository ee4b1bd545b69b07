// Reading a socket into memory of our choice. Node offers that only for a socket that it dials, and lets us choose
// only after each read. The uses of `_handle` here fill those gaps, and calls.test.ts guards them.
import { writeSync, writevSync } from "node:fs";
import { type OnReadOpts, Socket, type SocketConstructorOpts } from "node:net";
import { TLSSocket } from "node:tls";
import { own } from "../own-sockets";

interface WithHandle {
  _handle: { readonly fd: number; useUserBuffer(buffer: Uint8Array): void } | null;
}

/** Takes a 64 KiB message in one read, and stays in the processor's cache. */
const STAGE_BYTES = 128 * 1024;
/** Bytes with no place of their own pass through here. Each read is used up at once, so all sockets share it. */
let stage: Buffer | undefined;
/** One large message mostly follows another, so the read after it takes little more than a head. */
const SHORT_STAGE_BYTES = 8 * 1024;

export interface SocketReader {
  /** Valid only during the call. */
  onBytes(bytes: Buffer, length: number): void;
  /** Asked after each read: where the next bytes belong, if they can be read straight there. */
  room(): Uint8Array | undefined;
  onFilled(length: number): void;
}

/** Makes a socket that reads as it is told to. TLS cannot, as it decrypts into buffers of its own. */
export type OpenSocket = (onread: OnReadOpts) => Socket;

/** For a socket that a server has accepted, and that is paused. */
export function adopting(accepted: Socket): OpenSocket {
  if (accepted instanceof TLSSocket) return () => accepted;
  return (onread) => {
    const { _handle: handle } = accepted as unknown as WithHandle;
    (accepted as unknown as WithHandle)._handle = null;
    accepted.destroy();
    return new Socket({ handle, onread, readable: true, writable: true } as SocketConstructorOpts);
  };
}

export class AimedSocket {
  readonly stream: Socket;
  /** It has a descriptor that takes the bytes as they are, which TLS and Windows have not. */
  readonly #isPlain: boolean;
  #room: Uint8Array | undefined = undefined;

  constructor(open: OpenSocket, reader: SocketReader) {
    const shared = (stage ??= Buffer.allocUnsafeSlow(STAGE_BYTES));
    const short = shared.subarray(0, SHORT_STAGE_BYTES);
    let wasDirect = false;
    this.stream = own(
      open({
        buffer: () => this.#room ?? (wasDirect ? short : shared),
        callback: (length) => {
          wasDirect = this.#room !== undefined;
          if (this.#room) reader.onFilled(length);
          else reader.onBytes(shared, length);
          this.#room = reader.room();
          return true;
        },
      }),
    );
    this.#isPlain = !(this.stream instanceof TLSSocket) && process.platform !== "win32";
    if (this.stream instanceof TLSSocket)
      this.stream.on("data", (bytes: Buffer) => reader.onBytes(bytes, bytes.length));
    this.stream.resume();
  }

  /** The next read does not go to the latest `room` after all, whose owner wants it back. */
  forgetRoom(): void {
    // Node keeps some 50 bytes for each such call until the socket closes.
    if (this.#room) (this.stream as unknown as WithHandle)._handle?.useUserBuffer(stage!);
    this.#room = undefined;
  }

  /** True if the kernel has taken it all. If not, `onWritten` is called once it has, and never before this returns. */
  write(bytes: Uint8Array | Uint8Array[], onWritten?: (error?: Error | null) => void): boolean {
    const { stream } = this;
    let writtenBytes = this.#writeAtOnce(bytes);
    if (writtenBytes === (Array.isArray(bytes) ? lengthOf(bytes) : bytes.length)) return true;
    const rest = [bytes].flat().flatMap((piece) => {
      const skipped = Math.min(writtenBytes, piece.length);
      writtenBytes -= skipped;
      return skipped < piece.length ? [piece.subarray(skipped)] : [];
    });
    stream.cork();
    rest.forEach((piece, index) => stream.write(piece, index === rest.length - 1 ? onWritten : undefined));
    stream.uncork();
    return false;
  }

  /** Gives what the kernel took. Passing by the stream saves a quarter of a small message's time. */
  #writeAtOnce(bytes: Uint8Array | Uint8Array[]): number {
    const { stream } = this;
    if (!this.#isPlain || stream.writableLength > 0 || !stream.writable || stream.connecting) return 0;
    const { fd } = (stream as unknown as WithHandle)._handle!;
    try {
      return Array.isArray(bytes) ? writevSync(fd, bytes) : writeSync(fd, bytes, 0, bytes.length, null);
    } catch (error) {
      // The peer is gone. On that error the stream would drop the peer's last messages, so reading finds the end.
      const { code } = error as NodeJS.ErrnoException;
      if (code === "EPIPE" || code === "ECONNRESET") return lengthOf([bytes].flat());
      // The socket is full, or the stream is about to meet an error and report it.
      return 0;
    }
  }
}

function lengthOf(pieces: readonly Uint8Array[]): number {
  return pieces.reduce((sum, { length }) => sum + length, 0);
}
