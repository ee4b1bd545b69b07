import type { ClientReadableStream } from "@grpc/grpc-js";
import { releaseBuffer } from "../release-buffer";
import { MAX_GRPC_MESSAGE_BYTES } from "./options";

/** A flag for compression, and the length as a big-endian uint32. */
const PREFIX_BYTES = 5;
const NO_MESSAGES: readonly Buffer[] = [];

/** Cuts a stream's HTTP/2 data into gRPC messages, and frees each buffer as soon as it has been read. */
export class MessageCutter {
  readonly #onMessage: (message: Buffer) => void;
  readonly #prefix = Buffer.alloc(PREFIX_BYTES);
  /** What is being put together from several pieces: the prefix, or a message. */
  #partial: Buffer = this.#prefix;
  #filledBytes = 0;
  #socketBuffer: ArrayBufferLike | undefined;

  /** A message is valid only during `onMessage`. */
  constructor(onMessage: (message: Buffer) => void) {
    this.#onMessage = onMessage;
  }

  /** Throws for a message that is too large or compressed, and grpc-js then ends the call. */
  write(piece: Buffer): readonly Buffer[] {
    // The pieces of one read from the socket are views of one buffer, so a new buffer means that the last is done.
    if (this.#socketBuffer !== piece.buffer) {
      if (this.#socketBuffer) releaseBuffer(this.#socketBuffer);
      this.#socketBuffer = piece.buffer;
    }
    for (let at = 0; at < piece.length;) {
      const partial = this.#partial;
      const copied = piece.copy(partial, this.#filledBytes, at);
      at += copied;
      this.#filledBytes += copied;
      if (this.#filledBytes < partial.length) break;
      this.#filledBytes = 0;
      this.#partial = this.#prefix;
      if (partial !== this.#prefix) {
        this.#onMessage(partial);
        releaseBuffer(partial.buffer);
        continue;
      }
      const length = this.#announcedLength();
      if (length <= piece.length - at) this.#onMessage(piece.subarray(at, (at += length)));
      else this.#partial = Buffer.allocUnsafeSlow(length);
    }
    return NO_MESSAGES;
  }

  #announcedLength(): number {
    const length = this.#prefix.readUInt32BE(1);
    if (this.#prefix[0] !== 0) throw new Error("a message is compressed");
    if (length > MAX_GRPC_MESSAGE_BYTES) throw new Error(`a message of ${length} bytes is too large`);
    return length;
  }
}

/** The layers of a grpc-js call, from the outermost to the one on the HTTP/2 stream. */
interface Layer {
  readonly nextCall?: Layer;
  readonly call?: Layer;
  readonly child?: Layer;
  readonly underlyingCalls?: readonly Layer[];
  decoder?: Pick<MessageCutter, "write">;
}

/**
 * Gives `onMessage` a stream's raw messages straight from the socket's callback. grpc-js's own way passes each
 * through two queues of promises, and leaves every buffer to the collector. This swaps a private member of the
 * call, which is one reason for the pinned version; should that be missing, messages come the ordinary way.
 * The channel must carry no other call, since its read buffers are freed.
 */
export function readDirectly(
  stream: ClientReadableStream<Buffer>,
  onMessage: (message: Buffer) => void,
): void {
  stream.on("data", onMessage);
  // The response's headers come before any of its data.
  stream.once("metadata", () => {
    let layer: Layer | undefined = stream as unknown as Layer;
    while (layer && layer.decoder === undefined)
      layer = layer.nextCall ?? layer.call ?? layer.child ?? layer.underlyingCalls?.at(-1);
    if (layer) layer.decoder = new MessageCutter(onMessage);
  });
}
