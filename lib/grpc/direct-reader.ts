import type { ClientReadableStream } from "@grpc/grpc-js";
import { type MessageBuffers, PREFIX_BYTES } from "./message-buffers";
import { MAX_GRPC_MESSAGE_BYTES } from "./options";

const NO_MESSAGES: readonly Buffer[] = [];

/** Cuts a stream's HTTP/2 data into gRPC messages. */
export class MessageCutter {
  readonly #onMessage: (message: Buffer) => void;
  readonly #buffers: MessageBuffers;
  readonly #prefix = Buffer.alloc(PREFIX_BYTES);
  /** What is being put together from several pieces: the prefix, or a message. */
  #partial: Buffer = this.#prefix;
  #filledBytes = 0;

  /** A message is valid only during `onMessage`. */
  constructor(buffers: MessageBuffers, onMessage: (message: Buffer) => void) {
    this.#buffers = buffers;
    this.#onMessage = onMessage;
  }

  /** Throws for a message that is too large or compressed, and grpc-js then ends the call. */
  write(piece: Buffer): readonly Buffer[] {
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
        this.#buffers.giveBack(partial);
        continue;
      }
      const length = this.#announcedLength();
      if (length <= piece.length - at) this.#onMessage(piece.subarray(at, (at += length)));
      else this.#partial = this.#buffers.take(length);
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
 * through two queues of promises, and gives each a fresh buffer. This swaps a private member of the
 * call, which is one reason for the pinned version; should that be missing, messages come the ordinary way.
 */
export function readDirectly(
  stream: ClientReadableStream<Buffer>,
  buffers: MessageBuffers,
  onMessage: (message: Buffer) => void,
): void {
  stream.on("data", onMessage);
  // The response's headers come before any of its data.
  stream.once("metadata", () => {
    let layer: Layer | undefined = stream as unknown as Layer;
    while (layer && layer.decoder === undefined)
      layer = layer.nextCall ?? layer.call ?? layer.child ?? layer.underlyingCalls?.at(-1);
    if (layer) layer.decoder = new MessageCutter(buffers, onMessage);
  });
}
