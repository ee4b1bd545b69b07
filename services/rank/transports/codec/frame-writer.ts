// Writes frames as the bytes of a ListenResponse. Generated code would copy each payload three times.
import type { Frame } from "../../ports/frames";
import { Key } from "./keys";
import { SignatureCache } from "./signature-cache";

function varintSize(value: number): number {
  let size = 1;
  for (let limit = 0x80; value >= limit; limit *= 0x80) size++;
  return size;
}

function writeVarint(target: Uint8Array, offset: number, value: number): number {
  // Division, because shifts stop at 32 bits.
  for (; value > 0x7fffffff; value = Math.floor(value / 0x80)) target[offset++] = (value % 0x80) | 0x80;
  for (; value >= 0x80; value >>>= 7) target[offset++] = value | 0x80;
  target[offset] = value;
  return offset + 1;
}

const zigzag = (value: number): number => (value < 0 ? -2 * value - 1 : 2 * value);
const numberSize = (value: number): number => (value === 0 ? 0 : 1 + varintSize(value));
const bytesSize = (bytes: Uint8Array | undefined): number =>
  bytes ? 1 + varintSize(bytes.length) + bytes.length : 0;

function writeNumber(target: Uint8Array, offset: number, key: number, value: number): number {
  if (value === 0) return offset;
  target[offset] = key;
  return writeVarint(target, offset + 1, value);
}

function writeBytes(target: Uint8Array, offset: number, key: number, bytes: Uint8Array | undefined): number {
  if (bytes === undefined) return offset;
  target[offset] = key;
  const start = writeVarint(target, offset + 1, bytes.length);
  target.set(bytes, start);
  return start + bytes.length;
}

export class FrameWriter {
  readonly #signatures = new SignatureCache();

  /** How many bytes `write` will take. */
  size(frame: Frame): number {
    const body = this.#bodySize(frame);
    return 1 + varintSize(body) + body;
  }

  /** Gives the offset after the frame. */
  write(frame: Frame, target: Uint8Array, offset: number): number {
    target[offset] = Key.Frame;
    let at = writeVarint(target, offset + 1, this.#bodySize(frame));
    at = writeNumber(target, at, Key.Kind, frame.kind);
    at = writeNumber(target, at, Key.Id, frame.id);
    at = writeNumber(target, at, Key.Context, frame.context);
    at = writeNumber(target, at, Key.Source, frame.source);
    at = writeNumber(target, at, Key.Tag, zigzag(frame.tag));
    at = writeNumber(target, at, Key.Type, frame.type);
    at = writeNumber(target, at, Key.ByteLength, frame.byteLength);
    at = writeNumber(target, at, Key.Oldest, frame.oldest ? 1 : 0);
    at = writeNumber(target, at, Key.Sequence, frame.sequence);
    at = writeBytes(target, at, Key.Signature, frame.signature && this.#signatures.encode(frame.signature));
    at = writeBytes(target, at, Key.Trace, frame.trace);
    return writeBytes(target, at, Key.Bytes, frame.bytes);
  }

  #bodySize(frame: Frame): number {
    return (
      numberSize(frame.kind) +
      numberSize(frame.id) +
      numberSize(frame.context) +
      numberSize(frame.source) +
      numberSize(zigzag(frame.tag)) +
      numberSize(frame.type) +
      numberSize(frame.byteLength) +
      (frame.oldest ? 2 : 0) +
      numberSize(frame.sequence) +
      bytesSize(frame.signature && this.#signatures.encode(frame.signature)) +
      bytesSize(frame.trace) +
      bytesSize(frame.bytes)
    );
  }
}
