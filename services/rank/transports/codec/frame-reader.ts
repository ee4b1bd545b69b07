import { ELEMENT_TYPES } from "../../../../lib/element-types";
import { messageOf, MpiError } from "../../../../lib/errors";
import { BUFFER_TYPE, storageOf, VALUE_TYPE } from "../../../../lib/payload";
import { Frame, FrameKind, type Signature } from "../../ports/frames";
import { Key } from "./keys";
import { SignatureCache } from "./signature-cache";

/** Indexed by their numbers, which start at 1. */
const KINDS = [undefined, ...Object.values(FrameKind).filter((kind) => typeof kind === "number")];

function malformed(fault: string): MpiError {
  return new MpiError("MPI_ERR_INTERN", `a peer sent a malformed frame: ${fault}`);
}

function check({ kind, type, byteLength, bytes }: Frame): void {
  if (type >= ELEMENT_TYPES.length && type !== BUFFER_TYPE && type !== VALUE_TYPE)
    throw malformed(`unknown type ${type}`);
  if (byteLength % storageOf(type).bytes !== 0) throw malformed("its size is no whole number of elements");
  const expectedBytes = kind === FrameKind.Eager ? byteLength : 0;
  if (kind !== FrameKind.Data && (bytes?.length ?? 0) !== expectedBytes)
    throw malformed("its data does not match its size");
}

/** Reads the bytes of a ListenResponse, without copying payloads. */
export class FrameReader {
  readonly #signatures = new SignatureCache();
  #buffer: Uint8Array = new Uint8Array();
  #offset = 0;

  /** Each frame's `bytes` is a view of `buffer`. */
  read(buffer: Uint8Array): Frame[] {
    this.#buffer = buffer;
    this.#offset = 0;
    const frames: Frame[] = [];
    while (this.#offset < buffer.length) {
      if (buffer[this.#offset++] !== Key.Frame) throw malformed("unknown field");
      frames.push(this.#frame(this.#end(buffer.length)));
    }
    return frames;
  }

  #frame(end: number): Frame {
    const frame = new Frame(this.#kind());
    while (this.#offset < end) {
      switch (this.#buffer[this.#offset++]) {
        case Key.Id:
          frame.id = this.#varint();
          break;
        case Key.Context:
          frame.context = this.#varint();
          break;
        case Key.Source:
          frame.source = this.#varint();
          break;
        case Key.Tag: {
          const zigzag = this.#varint();
          frame.tag = zigzag % 2 === 0 ? zigzag / 2 : -(zigzag + 1) / 2;
          break;
        }
        case Key.Type:
          frame.type = this.#varint();
          break;
        case Key.ByteLength:
          frame.byteLength = this.#varint();
          break;
        case Key.Oldest:
          frame.oldest = this.#varint() !== 0;
          break;
        case Key.Sequence:
          frame.sequence = this.#varint();
          break;
        case Key.Signature:
          frame.signature = this.#signature(end);
          break;
        case Key.Trace:
          frame.trace = new Uint8Array(this.#bytes(end));
          break;
        case Key.Bytes:
          frame.bytes = this.#bytes(end);
          break;
        default:
          throw malformed("unknown field");
      }
    }
    if (this.#offset !== end) throw malformed("a field runs past its end");
    check(frame);
    return frame;
  }

  /** Every frame starts with its kind. */
  #kind(): FrameKind {
    const kind = this.#buffer[this.#offset++] === Key.Kind ? KINDS[this.#varint()] : undefined;
    if (kind === undefined) throw malformed("unknown kind");
    return kind;
  }

  #varint(): number {
    let byte = this.#buffer[this.#offset++] ?? 0x80;
    let value = byte & 0x7f;
    for (let scale = 0x80; byte >= 0x80; scale *= 0x80) {
      if (scale > 2 ** 49) throw malformed("a number is too long");
      byte = this.#buffer[this.#offset++] ?? 0x80;
      value += (byte & 0x7f) * scale;
    }
    return value;
  }

  /** Reads a length, and gives where the field ends. */
  #end(limit: number): number {
    const length = this.#varint();
    if (length > limit - this.#offset) throw malformed("a field runs past its end");
    return this.#offset + length;
  }

  #bytes(limit: number): Uint8Array {
    const end = this.#end(limit);
    const start = this.#offset;
    this.#offset = end;
    return new Uint8Array(this.#buffer.buffer, this.#buffer.byteOffset + start, end - start);
  }

  #signature(limit: number): Signature {
    const end = this.#end(limit);
    const start = this.#offset;
    this.#offset = end;
    try {
      return this.#signatures.decode(this.#buffer, start, end);
    } catch (error) {
      throw malformed(messageOf(error));
    }
  }
}
