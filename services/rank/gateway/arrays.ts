// Typed arrays, as readable lists and as raw bytes.
import {
  allocateUnzeroed,
  bytesOf,
  type ElementType,
  elementTypeNamed,
  elementTypeOf,
  type TypedArray,
} from "../../../lib/element-types";
import { MpiError } from "../../../lib/errors";
import { type Data, ElementType as Wire, type RawArray } from "../../../proto/generated/rankwire/v1/data";

const FORMS = [
  ["float64", Wire.ELEMENT_TYPE_FLOAT64, "Float64Array"],
  ["float32", Wire.ELEMENT_TYPE_FLOAT32, "Float32Array"],
  ["float16", Wire.ELEMENT_TYPE_FLOAT16, "Float16Array"],
  ["int8", Wire.ELEMENT_TYPE_INT8, "Int8Array"],
  ["int16", Wire.ELEMENT_TYPE_INT16, "Int16Array"],
  ["int32", Wire.ELEMENT_TYPE_INT32, "Int32Array"],
  ["int64", Wire.ELEMENT_TYPE_INT64, "BigInt64Array"],
  ["uint8", Wire.ELEMENT_TYPE_UINT8, "Uint8Array"],
  ["uint16", Wire.ELEMENT_TYPE_UINT16, "Uint16Array"],
  ["uint32", Wire.ELEMENT_TYPE_UINT32, "Uint32Array"],
  ["uint64", Wire.ELEMENT_TYPE_UINT64, "BigUint64Array"],
  // A program's bytes of other kinds. These rows come last, so a client's bytes are always a Uint8Array.
  ["uint8", Wire.ELEMENT_TYPE_UINT8, "Uint8ClampedArray"],
  ["uint8", Wire.ELEMENT_TYPE_UINT8, "Buffer"],
] as const;

type ListName = (typeof FORMS)[number][0];
export type List = Extract<Data["kind"], { $case: ListName }>;

/** From a class name such as "Float64Array". Unspecified for anything else. */
export function wireTypeNamed(className: string): Wire {
  return FORMS.find((form) => form[2] === className)?.[1] ?? Wire.ELEMENT_TYPE_UNSPECIFIED;
}

export function readElementType(wire: Wire): ElementType {
  const form = FORMS.find((candidate) => candidate[1] === wire);
  if (form) return elementTypeNamed(form[2])!;
  throw new MpiError("MPI_ERR_TYPE", "`type` is missing or unknown: give one such as ELEMENT_TYPE_FLOAT64");
}

/** `attachment` holds the bytes in place of the message, and is aligned for any type. */
export function readRaw(raw: RawArray, attachment?: Uint8Array): TypedArray {
  const type = readElementType(raw.type);
  const data = attachment ?? raw.data;
  if (data.length % type.bytes !== 0) {
    throw new MpiError(
      "MPI_ERR_COUNT",
      `a raw ${type.name} has ${data.length} bytes, which is no multiple of ${type.bytes}: check its type`,
    );
  }
  if (attachment) return new type.Array(data.buffer, data.byteOffset, data.length / type.bytes);
  // The message's own bytes are unaligned, so they cannot be viewed where they are.
  const array = allocateUnzeroed(type, data.length / type.bytes);
  bytesOf(array).set(data);
  return array;
}

export function readList({ $case: name, value: { values } }: List): TypedArray {
  if (name === "int64") return BigInt64Array.from(values, BigInt);
  if (name === "uint64") return BigUint64Array.from(values, BigInt);
  const type = elementTypeNamed(FORMS.find((form) => form[0] === name)![2])!;
  const array = new type.Array(values.length) as Float64Array;
  array.set(values as number[]);
  if (name === "float16") return array;
  // Protobuf has no narrow integers, and a typed array would wrap in silence.
  const wrapped = type.bytes < 4 ? values.findIndex((value, index) => value !== array[index]) : -1;
  if (wrapped < 0) return array;
  throw new MpiError(
    "MPI_ERR_TYPE",
    `element ${wrapped} is ${values[wrapped]!}, which ${name} cannot hold: use a wider type`,
  );
}

export function writeRaw(array: TypedArray): RawArray {
  return { type: wireTypeNamed(elementTypeOf(array).name), data: bytesOf(array), attachment: 0 };
}

export function writeList(array: TypedArray): List {
  const className = elementTypeOf(array).name;
  const name = FORMS.find((form) => form[2] === className)![0];
  if (name === "int64" || name === "uint64")
    return { $case: name, value: { values: Array.from(array as BigInt64Array, String) } };
  return { $case: name, value: { values: Array.from(array as Float64Array) } };
}
