// The encoding of plain values: a tag byte, then what the tag's comment says. Counts are LEB128; the rest is
// little-endian. Objects of every kind are numbered in the order in which they start, for REFERENCE.
//
// It is our own because CBOR and MessagePack libraries alter values (-0, lone surrogates, holes, "__proto__"),
// and v8.serialize flattens class instances, drops an Error's fields, and costs microseconds a call.
import { MpiError } from "../errors";

/** The most levels that a plain value may nest. It keeps both directions well within the call stack. */
export const MAX_DEPTH = 1000;

/** The most bytes of one encoded value: what a Uint8Array holds on Node 20. */
export const MAX_VALUE_BYTES = 2 ** 32 - 1;

/** Both sides remember this many lists of keys, and replace the oldest, so that alike objects send only values. */
export const SHAPE_SLOTS = 32;

/** Tags below this are the integers 0 to 127 themselves. */
export const FIRST_SHAPE_TAG = 0x80;

export const Tag = {
  UNDEFINED: 0xa0,
  NULL: 0xa1,
  FALSE: 0xa2,
  TRUE: 0xa3,
  INT32: 0xa4,
  FLOAT64: 0xa5,
  /** The magnitude in hexadecimal, as a string. */
  BIGINT: 0xa6,
  NEGATIVE_BIGINT: 0xa7,
  /** A count, and a byte for each character. */
  LATIN1: 0xa8,
  /** A count of code units, and two bytes for each. Unlike UTF-8, it keeps lone surrogates. */
  UTF16: 0xa9,
  /** A count, the keys, then the values. The keys take the next slot: FIRST_SHAPE_TAG + slot is then values only. */
  OBJECT: 0xaa,
  /** Fields: a count, then each key with its value. */
  NULL_PROTOTYPE: 0xab,
  /** A count and the elements. */
  ARRAY: 0xac,
  /** An array with holes or named properties: its length, then fields. */
  IRREGULAR_ARRAY: 0xad,
  /** A count, then each key with its value. */
  MAP: 0xae,
  /** A count and the members. */
  SET: 0xaf,
  /** A float64 of milliseconds. */
  DATE: 0xb0,
  /** The class's name, the fields that are not enumerable, then those that are. */
  ERROR: 0xb1,
  /** A payload's wire type, a count of bytes, and the bytes. */
  TYPED_ARRAY: 0xb2,
  /** The number of an object that has already started. */
  REFERENCE: 0xb3,
} as const;

/** The error classes that every rank has, each with a way to make an instance. */
export const ERROR_CLASSES: ReadonlyMap<string, () => Error> = new Map<string, () => Error>([
  ...[Error, EvalError, RangeError, ReferenceError, SyntaxError, TypeError, URIError].map(
    (Class) => [Class.name, () => new Class()] as const,
  ),
  ["AggregateError", () => new AggregateError([])],
  ["MpiError", () => new MpiError("MPI_ERR_OTHER", "")],
]);
