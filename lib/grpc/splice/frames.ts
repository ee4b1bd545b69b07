// HTTP/2's framing (RFC 9113, sections 4.1, 6.1 and 6.9): just enough to tell DATA from the rest.

export const HEADER_BYTES = 9;
/** What a client sends before its first frame. */
export const PREFACE_BYTES = 24;
export const DEFAULT_FRAME_BYTES = 16_384;
export const LARGEST_FRAME_BYTES = 2 ** 24 - 1;
export const DEFAULT_WINDOW_BYTES = 65_535;
/** Any frame but DATA is held whole. node:http2 takes no longer list of headers either. */
const MAX_CONTROL_FRAME_BYTES = 64 * 1024;

export const FrameType = { Data: 0, Headers: 1, Settings: 4, WindowUpdate: 8, Continuation: 9 } as const;
export const Flag = { EndStream: 1, Ack: 1, EndHeaders: 4, Padded: 8 } as const;

export function writeHeader(target: Buffer, length: number, type: number, flags: number, id: number): Buffer {
  target[0] = length >>> 16;
  target[1] = length >>> 8;
  target[2] = length;
  target[3] = type;
  target[4] = flags;
  target[5] = id >>> 24;
  target[6] = id >>> 16;
  target[7] = id >>> 8;
  target[8] = id;
  return target;
}

export function emptyFrame(type: number, flags: number, id: number): Buffer {
  return writeHeader(Buffer.allocUnsafe(HEADER_BYTES), 0, type, flags, id);
}

export function windowUpdate(id: number, byteLength: number): Buffer {
  const frame = writeHeader(Buffer.allocUnsafe(HEADER_BYTES + 4), 4, FrameType.WindowUpdate, 0, id);
  frame.writeUInt32BE(byteLength, HEADER_BYTES);
  return frame;
}

export function streamIdOf(bytes: Buffer, at = 0): number {
  return ((bytes[at + 5]! & 0x7f) << 24) | (bytes[at + 6]! << 16) | (bytes[at + 7]! << 8) | bytes[at + 8]!;
}

export function endsHeaders(frame: Buffer): boolean {
  const type = frame[3];
  return (type === FrameType.Headers || type === FrameType.Continuation) && (frame[4]! & Flag.EndHeaders) > 0;
}

export interface FrameListener {
  /** A DATA frame begins. `length` counts its padding too, as flow control does. */
  onDataFrame(id: number, length: number): void;
  /** Some of that frame's data, valid only during the call. */
  onData(bytes: Buffer, start: number, end: number): void;
  /** Any other frame, whole and in its own buffer. The end of a stream comes here too, as an empty DATA frame. */
  onControlFrame(frame: Buffer): void;
}

/** Cuts a connection's bytes into frames, however they are split. It keeps no data. */
export class FrameParser {
  /** What is still to come of the current DATA frame's data. */
  dataBytes = 0;
  readonly #listener: FrameListener;
  /** Gathers a header that comes in pieces. */
  readonly #header = Buffer.alloc(HEADER_BYTES);
  #headerBytes = 0;
  /** The length of a padded frame whose first byte, the length of its padding, is still to come. */
  #paddedBytes = 0;
  #paddingBytes = 0;
  #endingId: number | undefined = undefined;
  #control: Buffer | undefined = undefined;
  #controlBytes = 0;

  constructor(listener: FrameListener) {
    this.#listener = listener;
  }

  /** Throws at a malformed frame, after which the connection is of no use. */
  parse(bytes: Buffer, start: number, end: number): void {
    for (let at = start; at < end;) {
      if (this.dataBytes > 0) {
        const stop = Math.min(end, at + this.dataBytes);
        this.#listener.onData(bytes, at, stop);
        this.skipData(stop - at);
        at = stop;
      } else if (this.#paddedBytes > 0) this.#readPadLength(bytes[at++]!);
      else if (this.#paddingBytes > 0) {
        const skipped = Math.min(end - at, this.#paddingBytes);
        this.#paddingBytes -= skipped;
        at += skipped;
      } else if (this.#control) at += this.#readControl(this.#control, bytes, at, end);
      else if (this.#headerBytes === 0 && end - at >= HEADER_BYTES) {
        this.#begin(bytes, at);
        at += HEADER_BYTES;
      } else {
        this.#header[this.#headerBytes++] = bytes[at++]!;
        if (this.#headerBytes === HEADER_BYTES) this.#begin(this.#header, (this.#headerBytes = 0));
      }
    }
  }

  /** So many of `dataBytes` were read elsewhere. */
  skipData(byteLength: number): void {
    if ((this.dataBytes -= byteLength) > 0 || this.#endingId === undefined) return;
    const ending = emptyFrame(FrameType.Data, Flag.EndStream, this.#endingId);
    this.#endingId = undefined;
    this.#listener.onControlFrame(ending);
  }

  #begin(bytes: Buffer, at: number): void {
    const length = (bytes[at]! << 16) | (bytes[at + 1]! << 8) | bytes[at + 2]!;
    if (bytes[at + 3] !== FrameType.Data) return this.#beginControl(bytes, at, length);
    const flags = bytes[at + 4]!;
    const id = streamIdOf(bytes, at);
    this.#listener.onDataFrame(id, length);
    if (flags & Flag.EndStream) this.#endingId = id;
    if (flags & Flag.Padded) {
      if (length === 0) throw new Error("an HTTP/2 frame is shorter than its padding");
      this.#paddedBytes = length;
    } else if ((this.dataBytes = length) === 0) this.skipData(0);
  }

  #readPadLength(paddingBytes: number): void {
    if (paddingBytes >= this.#paddedBytes) throw new Error("an HTTP/2 frame is shorter than its padding");
    this.dataBytes = this.#paddedBytes - 1 - paddingBytes;
    this.#paddingBytes = paddingBytes;
    this.#paddedBytes = 0;
    this.skipData(0);
  }

  #beginControl(bytes: Buffer, at: number, length: number): void {
    if (length > MAX_CONTROL_FRAME_BYTES) {
      const size = `${length} bytes, and the limit is ${MAX_CONTROL_FRAME_BYTES}`;
      throw new Error(`an HTTP/2 frame that is not DATA has ${size}: perhaps the peer does not speak gRPC`);
    }
    this.#control = Buffer.allocUnsafe(HEADER_BYTES + length);
    this.#controlBytes = 0;
    this.#readControl(this.#control, bytes, at, at + HEADER_BYTES);
  }

  #readControl(frame: Buffer, bytes: Buffer, start: number, end: number): number {
    const copied = bytes.copy(frame, this.#controlBytes, start, end);
    if ((this.#controlBytes += copied) === frame.length) {
      this.#control = undefined;
      this.#listener.onControlFrame(frame);
    }
    return copied;
  }
}
