import { LinkedList } from "../../linked-list";
import { FrameType, HEADER_BYTES, writeHeader } from "./frames";
import { PREFIX_BYTES } from "./message-reader";
import type { AimedSocket } from "./socket";

/** The most that `writeHead` may write. */
export const MAX_HEAD_BYTES = 32 * 1024;
/** Messages share one write until their heads have this many bytes, or one of them has a body. */
const BATCH_BYTES = 64 * 1024;
/** A program that only sends would never let its event loop turn, so after this much it has to wait for a turn. */
const BYTES_PER_TURN = 8 * 2 ** 20;
const BYTES_FOR_A_WRITE = 32 * 1024;

/** A gRPC message. It is asked for its bytes once, when its turn comes. */
export interface OutgoingMessage {
  /** Writes the first bytes, or all of a small message, and gives the offset after them. */
  writeHead(target: Buffer, offset: number): number;
  /** The other bytes. The kernel reads them where they lie, until `sent`. */
  body(): readonly Uint8Array[] | undefined;
  /** The kernel has the message, so it travels on even if this process computes for minutes. */
  sent(): void;
}

/** What the calls on one connection share. */
export interface Outflow {
  readonly socket: AimedSocket;
  /** What the peer's window for the connection still takes. */
  windowBytes: number;
  maxFrameBytes: number;
}

/** Most writes end at once, so one buffer serves all calls of a thread. */
let spareBuffer: Buffer | undefined;
const settled = Promise.resolve();

/** Writes one call's messages as DATA frames, within the peer's windows. */
export class MessageWriter {
  /** What the peer's window for this call still takes. */
  windowBytes = 0;
  /** Called whenever the last message has been sent. */
  onDrained: (() => void) | undefined = undefined;
  readonly #queue = new LinkedList<OutgoingMessage>();
  #outflow: Outflow | undefined = undefined;
  #id = 0;
  /** The messages that are being written, the buffer with their heads, and what is not in a frame yet. */
  #batch: OutgoingMessage[] = [];
  #buffer: Buffer | undefined = undefined;
  #unframed: Uint8Array[] = [];
  #unframedBytes = 0;
  #isFlushDue = false;
  #isBlocked = false;
  #bytesThisTurn = 0;
  /** Sent, but not told so before the next turn. */
  #untold: OutgoingMessage[] = [];

  get isDrained(): boolean {
    return this.#queue.size === 0 && this.#batch.length === 0;
  }

  /** Messages of one tick share a write. Calls nothing back before it returns. */
  send(message: OutgoingMessage): void {
    this.#queue.push(message);
    if (this.#isFlushDue) return;
    this.#isFlushDue = true;
    void settled.then(this.#flushWhenDue);
  }

  /** The call's headers are written, so its data may follow. */
  open(outflow: Outflow, id: number): void {
    this.#outflow = outflow;
    this.#id = id;
    this.flush();
  }

  /** What is not written yet never will be. */
  close(): void {
    this.#outflow = undefined;
  }

  flush(): void {
    for (let outflow; (outflow = this.#outflow) && !this.#isBlocked;) {
      if (this.#unframedBytes > 0) {
        if (Math.min(this.windowBytes, outflow.windowBytes) <= 0) return;
        this.#write(outflow, this.#cutFrames(outflow));
      } else if (this.#batch.length > 0) this.#endBatch();
      else if (this.#queue.size > 0) this.#beginBatch(outflow);
      else return this.onDrained?.();
    }
  }

  readonly #flushWhenDue = (): void => {
    this.#isFlushDue = false;
    this.flush();
  };

  #beginBatch(outflow: Outflow): void {
    const buffer = (this.#buffer = spareBuffer ?? Buffer.allocUnsafeSlow(BATCH_BYTES + MAX_HEAD_BYTES + 64));
    spareBuffer = undefined;
    let end = HEADER_BYTES;
    let body: readonly Uint8Array[] | undefined;
    let bodyBytes = 0;
    do {
      const message = this.#queue.shift()!;
      const start = end;
      end = message.writeHead(buffer, start + PREFIX_BYTES);
      body = message.body();
      if (body) for (const piece of body) bodyBytes += piece.length;
      buffer[start] = 0;
      buffer.writeUInt32BE(end - start - PREFIX_BYTES + bodyBytes, start + 1);
      this.#batch.push(message);
    } while (body === undefined && end < BATCH_BYTES && this.#queue.size > 0);

    const length = end - HEADER_BYTES + bodyBytes;
    this.#bytesThisTurn += length + BYTES_FOR_A_WRITE;
    if (length > this.#roomForFrame(outflow)) {
      this.#unframed = [buffer.subarray(HEADER_BYTES, end), ...(body ?? [])];
      this.#unframedBytes = length;
      return;
    }
    const head = this.#beginFrame(outflow, buffer, length).subarray(0, end);
    this.#write(outflow, body ? [head, ...body] : head);
  }

  #roomForFrame(outflow: Outflow): number {
    return Math.min(this.windowBytes, outflow.windowBytes, outflow.maxFrameBytes);
  }

  #beginFrame(outflow: Outflow, header: Buffer, length: number): Buffer {
    this.windowBytes -= length;
    outflow.windowBytes -= length;
    return writeHeader(header, length, FrameType.Data, 0, this.#id);
  }

  #cutFrames(outflow: Outflow): Uint8Array[] {
    const pieces: Uint8Array[] = [];
    for (let length; (length = Math.min(this.#unframedBytes, this.#roomForFrame(outflow))) > 0;) {
      pieces.push(this.#beginFrame(outflow, Buffer.allocUnsafe(HEADER_BYTES), length));
      this.#unframedBytes -= length;
      while (length > 0) {
        const next = this.#unframed.shift()!;
        if (next.length > length) this.#unframed.unshift(next.subarray(length));
        pieces.push(next.subarray(0, length));
        length -= next.length;
      }
    }
    return pieces;
  }

  #write({ socket }: Outflow, bytes: Uint8Array | Uint8Array[]): void {
    this.#isBlocked = !socket.write(bytes, this.#onWritten);
  }

  readonly #onWritten = (error?: Error | null): void => {
    if (error) return;
    this.#isBlocked = false;
    this.flush();
  };

  #endBatch(): void {
    const batch = this.#batch;
    this.#batch = [];
    spareBuffer = this.#buffer;
    this.#buffer = undefined;
    if (this.#bytesThisTurn < BYTES_PER_TURN) for (const message of batch) message.sent();
    else if (this.#untold.push(...batch) === batch.length) setImmediate(this.#onTurn);
  }

  readonly #onTurn = (): void => {
    this.#bytesThisTurn = 0;
    for (const message of this.#untold.splice(0)) message.sent();
  };
}
