// The window service's messages on a spliced gRPC call, for both of its ends.
import type { MessageListener } from "../grpc/splice/message-reader";
import { MAX_HEAD_BYTES, type OutgoingMessage } from "../grpc/splice/message-writer";
import { ArrayLanding } from "../landing";
import { borrowBytes, returnBytes } from "./buffer-pool";
import { FieldWriter } from "./codec/fields";

export const EXCHANGE_PATH = "/rankwire.internal.v1.WindowService/Exchange";

/** Each message is copied out of it at once, so it serves all calls of a thread. */
const writer = new FieldWriter();

/** A request or a response, which is encoded when its turn comes. Bulk data at its end is not copied. */
export class SplicedMessage<M> implements OutgoingMessage {
  readonly #message: M;
  readonly #write: (writer: FieldWriter, message: M) => void;
  readonly #onSent: (() => void) | undefined;
  #body: Uint8Array[] | undefined = undefined;

  constructor(message: M, write: (writer: FieldWriter, message: M) => void, onSent?: () => void) {
    this.#message = message;
    this.#write = write;
    this.#onSent = onSent;
  }

  writeHead(target: Buffer, offset: number): number {
    this.#write(writer, this.#message);
    const { head, tail } = writer;
    writer.reset();
    const fits = head.length <= MAX_HEAD_BYTES;
    if (fits) target.set(head, offset);
    else this.#body = [head.slice()];
    if (tail) (this.#body ??= []).push(tail);
    return fits ? offset + head.length : offset;
  }

  body(): readonly Uint8Array[] | undefined {
    return this.#body;
  }

  sent(): void {
    this.#onSent?.();
  }
}

/** An `onMessage` that lends each whole message to `receive`. */
export function lendingEach(receive: (message: Uint8Array) => void): MessageListener["onMessage"] {
  return ({ buffer, byteOffset }, start, end, missingBytes) => {
    const head = new Uint8Array(buffer, byteOffset + start, end - start);
    if (missingBytes === 0) {
      receive(head);
      return undefined;
    }
    const message = borrowBytes(head.length + missingBytes);
    message.set(head);
    return new ArrayLanding(message, head.length, () => {
      receive(message);
      returnBytes(message);
    });
  };
}
