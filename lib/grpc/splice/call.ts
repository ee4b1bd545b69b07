import { messageOf } from "../../errors";
import { DEFAULT_WINDOW_BYTES } from "./frames";
import { type MessageListener, MessageReader } from "./message-reader";
import { MessageWriter, type OutgoingMessage } from "./message-writer";
import { Code, type GrpcStatus } from "./status";

export interface SplicedCallListener extends MessageListener {
  /** Final. Not called after `SplicedCall.end`. */
  onEnd(status: GrpcStatus): void;
}

/** What a call needs of the HTTP/2 stream that carries it. */
export interface CallStream {
  /** Lets the peer send as much as it likes. */
  widenWindow(): void;
  forgetRoom(): void;
  /** A server sends the status, and a client hangs up. */
  finish(status: GrpcStatus): void;
}

/** One bidirectional gRPC call, at either end. It is over as soon as one side ends it. */
export class SplicedCall {
  readonly writer = new MessageWriter();
  carrier: CallStream | undefined = undefined;
  #listener: SplicedCallListener | undefined = undefined;
  #reader: MessageReader | undefined = undefined;
  /** Data that came before the headers were judged. The stream's first window bounds it. */
  #early: Buffer | undefined = undefined;
  #earlyBytes = 0;
  #isReading = false;
  #ending: GrpcStatus | undefined = undefined;

  get hasEnded(): boolean {
    return this.#ending !== undefined;
  }

  listen(listener: SplicedCallListener): void {
    if (this.#ending) return listener.onEnd(this.#ending);
    this.#listener = listener;
  }

  /** Messages queue in order until the call stands. Calls nothing back before it returns. */
  send(message: OutgoingMessage): void {
    if (this.#ending === undefined) this.writer.send(message);
  }

  /** Ends the call, and the listener hears nothing more. A server first sends the messages that it has queued. */
  end(status: GrpcStatus = { code: Code.Ok, details: "" }): void {
    if (this.#ending) return;
    this.#ending = status;
    this.#reader?.stop();
    this.#listener = this.#reader = this.#early = undefined;
    this.carrier?.forgetRoom();
    this.carrier?.finish(status);
  }

  /** Once this returns, nothing is read into the memory that a landing has offered as its `room`. */
  forgetRoom(): void {
    this.carrier?.forgetRoom();
  }

  /** The peer's headers are in order, so its messages may reach the listener. */
  startReading(): void {
    if (this.#listener === undefined) return;
    this.#reader = new MessageReader(this.#listener);
    this.#isReading = true;
    this.carrier!.widenWindow();
    const early = this.#early;
    this.#early = undefined;
    if (early) this.onData(early, 0, this.#earlyBytes);
  }

  onData(bytes: Buffer, start: number, end: number): void {
    try {
      if (this.#isReading) this.#reader?.read(bytes, start, end);
      else if (this.#ending === undefined) this.#keep(bytes, start, end);
    } catch (error) {
      this.onEnd({ code: Code.Internal, details: messageOf(error) });
    }
  }

  room(mostBytes: number): Uint8Array | undefined {
    return this.#reader?.room(mostBytes);
  }

  onFilled(byteLength: number): void {
    try {
      this.#reader?.filled(byteLength);
    } catch (error) {
      this.onEnd({ code: Code.Internal, details: messageOf(error) });
    }
  }

  /** The peer or the connection has ended the call. */
  onEnd(status: GrpcStatus): void {
    const listener = this.#listener;
    const isCutShort = status.code === Code.Ok && this.#reader?.isBetweenMessages === false;
    const ending = isCutShort ? { code: Code.Internal, details: "the call ended within a message" } : status;
    this.end(ending);
    listener?.onEnd(ending);
  }

  #keep(bytes: Buffer, start: number, end: number): void {
    if (this.#earlyBytes + end - start > DEFAULT_WINDOW_BYTES) throw new Error("the peer overran its window");
    this.#early ??= Buffer.allocUnsafeSlow(DEFAULT_WINDOW_BYTES);
    this.#earlyBytes += bytes.copy(this.#early, this.#earlyBytes, start, end);
  }
}
