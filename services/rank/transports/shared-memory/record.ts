// How frames lie in a ring. Both ends run the same code in one process, so this format has no version.
import { Frame, type FrameKind } from "../../ports/frames";
import { LINE_BYTES, type Ring } from "./ring";

export const Form = {
  /** A frame with no bytes. */
  Bare: 0,
  /** A frame with its bytes, or with the last of them. */
  Laden: 1,
  /** A frame that is too large for one record, with all but the last of its bytes in as many as it takes. */
  Part: 2,
  /** The signature of the collective frames that follow. */
  Signature: 3,
  /** A frame whose bytes stay in the sender's shared array. */
  Loan: 4,
  /** The sender has collected a shared array. */
  Forget: 5,
} as const;

/** Of 4 bytes, after the ring's own. */
export enum Word {
  /** Tells this run of the job from an earlier one, whose last frames may still be in the ring. */
  Stamp = 1,
  Form = 2,
  /** Kind, type, the trace's length and two flags, a byte each. */
  Traits = 3,
  Source = 4,
  Tag = 5,
  /** Of the bytes in this record. */
  Length = 6,
  LoanState = 7,
}

/** Of 8 bytes, after the words. */
export enum Amount {
  Id = 4,
  Context = 5,
  Sequence = 6,
  ByteLength = 7,
  LoanLength = 8,
  ArrayId = 9,
  ArrayOffset = 10,
}

export const LoanState = {
  Open: 0,
  Reading: 1,
  Ended: 2,
} as const;

const TRACE_OFFSET = 88;
/**
 * Where a record's bytes start. Large arrays and the rings lie alike within a line, so a copy to or from a whole
 * line never has its target just after its source modulo 4096, which makes memcpy 14 times slower on AMD.
 */
export const BODY_OFFSET = 2 * LINE_BYTES;
/** The header of a frame with no trace has room for so many bytes, which saves a small message a line. */
const INLINE_BYTES = BODY_OFFSET - TRACE_OFFSET;

const OLDEST = 1 << 24;
const COLLECTIVE = 1 << 25;

export function bodyOffset(length: number, hasTrace: boolean): number {
  return length <= INLINE_BYTES && !hasTrace ? TRACE_OFFSET : BODY_OFFSET;
}

export function traceLength({ words }: Ring, record: number): number {
  return (words[(record >> 2) + Word.Traits]! >> 16) & 0xff;
}

export function isCollective({ words }: Ring, record: number): boolean {
  return (words[(record >> 2) + Word.Traits]! & COLLECTIVE) !== 0;
}

/** Writes all of a frame but its signature and its bytes. A span context is shorter than the room for it. */
export function writeEnvelope({ words, numbers, bytes }: Ring, record: number, frame: Frame): void {
  const word = record >> 2;
  const amount = record >> 3;
  const flags = (frame.oldest ? OLDEST : 0) | (frame.signature ? COLLECTIVE : 0);
  words[word + Word.Traits] = frame.kind | (frame.type << 8) | ((frame.trace?.length ?? 0) << 16) | flags;
  words[word + Word.Source] = frame.source;
  words[word + Word.Tag] = frame.tag;
  numbers[amount + Amount.Id] = frame.id;
  numbers[amount + Amount.Context] = frame.context;
  numbers[amount + Amount.Sequence] = frame.sequence;
  numbers[amount + Amount.ByteLength] = frame.byteLength;
  if (frame.trace) bytes.set(frame.trace, record + TRACE_OFFSET);
}

export function readEnvelope(ring: Ring, record: number): Frame {
  const { words, numbers, bytes } = ring;
  const word = record >> 2;
  const amount = record >> 3;
  const traits = words[word + Word.Traits]!;
  // eslint-disable-next-line @typescript-eslint/no-unsafe-enum-assignment -- a peer wrote it from a FrameKind
  const kind: FrameKind = traits & 0xff;
  const frame = new Frame(kind);
  frame.type = (traits >> 8) & 0xff;
  frame.oldest = (traits & OLDEST) !== 0;
  frame.source = words[word + Word.Source]!;
  frame.tag = words[word + Word.Tag]!;
  frame.id = numbers[amount + Amount.Id]!;
  frame.context = numbers[amount + Amount.Context]!;
  frame.sequence = numbers[amount + Amount.Sequence]!;
  frame.byteLength = numbers[amount + Amount.ByteLength]!;
  const traceBytes = traceLength(ring, record);
  if (traceBytes > 0) frame.trace = bytes.slice(record + TRACE_OFFSET, record + TRACE_OFFSET + traceBytes);
  return frame;
}
