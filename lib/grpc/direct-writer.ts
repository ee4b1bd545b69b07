import type { ServerHttp2Stream } from "node:http2";
import { Metadata, type ServerWritableStream } from "@grpc/grpc-js";
import { type MessageBuffers, PREFIX_BYTES } from "./message-buffers";

export interface Message {
  readonly byteLength: number;
  copy(target: Uint8Array, offset: number): void;
}

/** The layers of a grpc-js call, from the outermost to the one on the HTTP/2 stream. */
interface Layer {
  readonly call?: Layer;
  readonly stream?: ServerHttp2Stream;
}

/**
 * Writes a call's messages straight to its HTTP/2 stream, where grpc-js would copy each into a fresh buffer. That is
 * a private member of the call; should it be missing, messages go the ordinary way, as raw bytes.
 */
export class DirectWriter {
  readonly #call: ServerWritableStream<unknown, Buffer>;
  readonly #stream: ServerHttp2Stream | undefined;
  readonly #buffers: MessageBuffers;

  constructor(call: ServerWritableStream<unknown, Buffer>, buffers: MessageBuffers) {
    call.sendMetadata(new Metadata());
    this.#call = call;
    this.#stream = (call as unknown as Layer).call?.stream;
    this.#buffers = buffers;
  }

  /** A write that fails never calls back: the call's end reports that. */
  write(message: Message, onWritten: () => void): void {
    const framed = this.#buffers.take(PREFIX_BYTES + message.byteLength);
    framed[0] = 0;
    framed.writeUInt32BE(message.byteLength, 1);
    message.copy(framed, PREFIX_BYTES);
    const finish = (error?: Error | null): void => {
      if (error) return;
      this.#buffers.giveBack(framed);
      onWritten();
    };
    if (this.#stream === undefined) this.#call.write(framed.subarray(PREFIX_BYTES), finish);
    else if (!this.#stream.closed) this.#stream.write(framed, finish);
  }
}
