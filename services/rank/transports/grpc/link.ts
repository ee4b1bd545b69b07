import type { SplicedCall } from "../../../../lib/grpc/splice/call";
import type { OutgoingMessage } from "../../../../lib/grpc/splice/message-writer";
import type { Landing } from "../../../../lib/landing";
import type { Frame } from "../../ports/frames";
import { COPIED_BYTES, type Departure, type FrameLanding } from "../../ports/transport";
import { isRecalled } from "../codec/frame-reader";
import { append, type FrameWriter } from "../codec/frame-writer";
import { Key } from "../codec/keys";

/** A frame as a gRPC message. */
class FrameMessage implements OutgoingMessage {
  readonly frame: Frame;
  /** The field `recalled`. The kernel reads it after the payload, so it can be set while that is on its way. */
  tail: Uint8Array | undefined = undefined;
  readonly #link: PeerLink;
  readonly #departure: Departure | undefined;

  constructor(link: PeerLink, frame: Frame, departure: Departure | undefined) {
    this.#link = link;
    this.frame = frame;
    this.#departure = departure;
  }

  writeHead(target: Buffer, offset: number): number {
    const { bytes } = this.frame;
    const end = this.#link.writer.writeHead(this.frame, target, offset);
    return bytes && bytes.length <= COPIED_BYTES ? append(target, end, bytes) : end;
  }

  body(): Uint8Array[] | undefined {
    const { bytes } = this.frame;
    if (bytes === undefined || bytes.length <= COPIED_BYTES) return undefined;
    // From Buffer's pool, as a small array of its own would first have to leave the JavaScript heap.
    const tail = (this.tail = Buffer.allocUnsafe(2));
    tail[0] = Key.Recalled;
    tail[1] = 0;
    this.#link.lending = this;
    return [bytes, tail];
  }

  sent(): void {
    if (this.#link.lending === this) this.#link.lending = undefined;
    this.#departure?.departed();
  }
}

/** The rest of a gRPC message: what is missing of the payload, and then perhaps the field `recalled`. */
export class RestOfFrame implements Landing {
  readonly #payload: FrameLanding | undefined;
  #payloadBytes: number;
  #missingBytes: number;
  readonly #tail: number[];

  /** `tail` is what has come of that field. Without `payload`, the bytes are dropped. */
  constructor(payload: FrameLanding | undefined, payloadBytes: number, missingBytes: number, tail: number[]) {
    this.#payload = payload;
    this.#payloadBytes = payloadBytes;
    this.#missingBytes = missingBytes;
    this.#tail = tail;
  }

  room(mostBytes: number): Uint8Array | undefined {
    return this.#payloadBytes > 0 ? this.#payload?.room(Math.min(mostBytes, this.#payloadBytes)) : undefined;
  }

  filled(byteLength: number): void {
    this.#payloadBytes -= byteLength;
    this.#payload!.filled(byteLength);
    this.#count(byteLength);
  }

  write(bytes: Uint8Array): void {
    const length = Math.min(bytes.length, this.#payloadBytes);
    this.#payloadBytes -= length;
    if (length > 0) this.#payload?.write(bytes.subarray(0, length));
    for (let at = length; at < bytes.length; at++) this.#tail.push(bytes[at]!);
    this.#count(bytes.length);
  }

  #count(byteLength: number): void {
    if ((this.#missingBytes -= byteLength) === 0) this.#payload?.end(!isRecalled(this.#tail));
  }
}

/** This rank's end of the one call that it has with a peer. Frames queue until that call stands. */
export class PeerLink {
  readonly writer: FrameWriter;
  /** This rank's own call, until the peer answers it. */
  dialled: SplicedCall | undefined = undefined;
  /** The message whose payload the kernel is reading from the program's array. */
  lending: FrameMessage | undefined = undefined;
  isLost = false;
  #call: SplicedCall | undefined = undefined;
  #waiting: FrameMessage[] = [];

  constructor(writer: FrameWriter) {
    this.writer = writer;
  }

  get stands(): boolean {
    return this.#call !== undefined;
  }

  standOn(call: SplicedCall): void {
    if (this.dialled !== call) this.dialled?.end();
    this.dialled = undefined;
    this.#call = call;
    for (const message of this.#waiting.splice(0)) call.send(message);
  }

  send(frame: Frame, departure: Departure | undefined): void {
    const message = new FrameMessage(this, frame, departure);
    if (this.#call) this.#call.send(message);
    else if (!this.isLost) this.#waiting.push(message);
  }

  recall(frame: Frame): void {
    if (this.lending?.frame === frame) this.lending.tail![1] = 1;
  }

  forgetRoom(): void {
    this.#call?.forgetRoom();
  }

  close(): void {
    this.isLost = true;
    this.#waiting = [];
    this.dialled?.end();
    this.#call?.end();
  }
}
