import { LinkedList } from "../../../../lib/linked-list";
import { releaseBuffer } from "../../../../lib/release-buffer";
import type { Frame } from "../../ports/frames";
import type { Departure } from "../../ports/transport";
import type { FrameWriter } from "../codec/frame-writer";

/** A gRPC message takes frames until it has this many bytes. */
const BATCH_BYTES = 256 * 2 ** 10;

interface Parcel {
  readonly frame: Frame;
  readonly departure: Departure | undefined;
}

/**
 * The frames of one gRPC message. grpc-js asks a serialized message only for `byteLength` and `copy`, so this
 * stands in for a Buffer, and payloads are copied once: straight into the buffer that goes to the socket.
 */
export class Batch {
  readonly #parcels: Parcel[] = [];
  byteLength = 0;
  readonly #writer: FrameWriter;
  #target: Uint8Array | undefined;

  constructor(writer: FrameWriter) {
    this.#writer = writer;
  }

  add(parcel: Parcel): void {
    this.#parcels.push(parcel);
    this.byteLength += this.#writer.size(parcel.frame);
  }

  copy(target: Uint8Array, offset: number): void {
    this.#target = target;
    for (const { frame } of this.#parcels) offset = this.#writer.write(frame, target, offset);
  }

  written(): void {
    const target = this.#target!;
    if (target.length === target.buffer.byteLength) releaseBuffer(target.buffer);
    for (const { departure } of this.#parcels) departure?.departed();
  }
}

export interface BatchStream {
  write(batch: Batch, written: (error?: Error | null) => void): boolean;
}

/** The frames for one peer. They queue until it has dialled, and those that are ready share a gRPC message. */
export class Outlet {
  readonly #writer: FrameWriter;
  readonly #queue = new LinkedList<Parcel>();
  #stream: BatchStream | undefined;
  /** A write is scheduled or under way. Each one takes a turn of the event loop, so only one runs at a time. */
  #busy = false;

  constructor(writer: FrameWriter) {
    this.#writer = writer;
  }

  get connected(): boolean {
    return this.#stream !== undefined;
  }

  connect(stream: BatchStream): void {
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
    this.#stream!.write(batch, (error) => {
      // The stream's end reports the loss of the peer.
      if (error) return;
      batch.written();
      this.#busy = false;
      this.#schedule();
    });
  };
}
