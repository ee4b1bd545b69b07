import type { Landing } from "../../landing";
import { MAX_GRPC_MESSAGE_BYTES } from "../options";

/** A byte that says whether the message is compressed, and four of length. */
export const PREFIX_BYTES = 5;
/** A message's head has at least so many bytes, unless it is the whole message. */
export const HEAD_BYTES = 4096;

export interface MessageListener {
  /**
   * The head of a message, valid only during the call. If bytes are missing, the result says where they go, and
   * undefined drops them. To throw ends the call.
   */
  onMessage(bytes: Buffer, start: number, end: number, missingBytes: number): Landing | undefined;
}

/** Cuts a call's data into gRPC messages, however it is split. It keeps no more of a message than its head. */
export class MessageReader {
  readonly #listener: MessageListener;
  readonly #prefix = Buffer.alloc(PREFIX_BYTES);
  #prefixBytes = 0;
  #missingBytes = 0;
  #isPastHead = false;
  /** Gathers a head that comes in pieces. */
  #head: Buffer | undefined = undefined;
  #headBytes = 0;
  #landing: Landing | undefined = undefined;
  #isStopped = false;

  constructor(listener: MessageListener) {
    this.#listener = listener;
  }

  get isBetweenMessages(): boolean {
    return this.#prefixBytes === 0;
  }

  /** Also from within the listener: no further message is read. */
  stop(): void {
    this.#isStopped = true;
  }

  read(bytes: Buffer, start: number, end: number): void {
    for (let at = start; at < end && !this.#isStopped;) {
      if (this.#prefixBytes < PREFIX_BYTES) {
        while (at < end && this.#prefixBytes < PREFIX_BYTES) this.#prefix[this.#prefixBytes++] = bytes[at++]!;
        if (this.#prefixBytes < PREFIX_BYTES) return;
        this.#begin();
      }
      const stop = Math.min(end, at + this.#missingBytes);
      this.#missingBytes -= stop - at;
      if (this.#isPastHead) this.#landing?.write(bytes.subarray(at, stop));
      else this.#readHead(bytes, at, stop);
      if (this.#missingBytes === 0) this.#end();
      at = stop;
    }
  }

  /** Where the next bytes belong, if they can be read straight there. */
  room(mostBytes: number): Uint8Array | undefined {
    return this.#landing?.room(Math.min(mostBytes, this.#missingBytes));
  }

  filled(byteLength: number): void {
    this.#missingBytes -= byteLength;
    this.#landing!.filled(byteLength);
    if (this.#missingBytes === 0) this.#end();
  }

  #begin(): void {
    if (this.#prefix[0] !== 0)
      throw new Error("a gRPC message is compressed, and this call takes none that is");
    this.#missingBytes = this.#prefix.readUInt32BE(1);
    if (this.#missingBytes > MAX_GRPC_MESSAGE_BYTES)
      throw new Error(
        `a gRPC message has ${this.#missingBytes} bytes, and the limit is ${MAX_GRPC_MESSAGE_BYTES}`,
      );
  }

  #readHead(bytes: Buffer, start: number, end: number): void {
    const gathered = this.#headBytes;
    if (gathered === 0 && (this.#missingBytes === 0 || end - start >= HEAD_BYTES)) {
      this.#isPastHead = true;
      this.#landing = this.#listener.onMessage(bytes, start, end, this.#missingBytes);
      return;
    }
    const head = (this.#head ??= Buffer.allocUnsafeSlow(HEAD_BYTES));
    const next = start + bytes.copy(head, gathered, start, end);
    this.#headBytes += next - start;
    if (this.#headBytes < HEAD_BYTES && this.#missingBytes > 0) return;
    this.#isPastHead = true;
    this.#landing = this.#listener.onMessage(head, 0, this.#headBytes, this.#missingBytes + end - next);
    if (next < end) this.#landing?.write(bytes.subarray(next, end));
  }

  #end(): void {
    this.#prefixBytes = this.#headBytes = 0;
    this.#isPastHead = false;
    this.#landing = undefined;
  }
}
