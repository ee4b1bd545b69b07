import type { DirectWriter, Message } from "../../../../lib/grpc/direct-writer";
import { LinkedList } from "../../../../lib/linked-list";
import type { Frame } from "../../ports/frames";
import type { Departure } from "../../ports/transport";
import type { FrameWriter } from "../codec/frame-writer";

/** A gRPC message takes frames until it has this many bytes. */
const BATCH_BYTES = 256 * 2 ** 10;

interface Parcel {
  readonly frame: Frame;
  readonly departure: Departure | undefined;
}

/** The frames of one gRPC message. */
class Batch implements Message {
  readonly #parcels: Parcel[] = [];
  byteLength = 0;
  readonly #writer: FrameWriter;

  constructor(writer: FrameWriter) {
    this.#writer = writer;
  }

  add(parcel: Parcel): void {
    this.#parcels.push(parcel);
    this.byteLength += this.#writer.size(parcel.frame);
  }

  copy(target: Uint8Array, offset: number): void {
    for (const { frame } of this.#parcels) offset = this.#writer.write(frame, target, offset);
  }

  written(): void {
    for (const { departure } of this.#parcels) departure?.departed();
  }
}

/** The frames for one peer. They queue until it has dialled, and those that are ready share a gRPC message. */
export class Outlet {
  readonly #writer: FrameWriter;
  readonly #queue = new LinkedList<Parcel>();
  #stream: DirectWriter | undefined;
  /** A write is scheduled or under way. Each one takes a turn of the event loop, so only one runs at a time. */
  #busy = false;

  constructor(writer: FrameWriter) {
    this.#writer = writer;
  }

  get connected(): boolean {
    return this.#stream !== undefined;
  }

  connect(stream: DirectWriter): void {
    this.#stream = stream;
    this.#schedule();
  }

  send(frame: Frame, departure: Departure | undefined): void {
    this.#queue.push({ frame, departure });
    this.#schedule();
  }

  #schedule(): void {
    if (this.#busy || this.#stream === undefined || this.#queue.size === 0) return;
    this.#busy = true;
    process.nextTick(this.#flush);
  }

  readonly #flush = (): void => {
    const batch = new Batch(this.#writer);
    while (this.#queue.size > 0 && batch.byteLength < BATCH_BYTES) batch.add(this.#queue.shift()!);
    this.#stream!.write(batch, () => {
      batch.written();
      this.#busy = false;
      this.#schedule();
    });
  };
}
