// NumPy's element types, and the typed arrays that hold them.
import { type ElementType, elementTypeNamed } from "../../../../lib/element-types";

const TABLE = {
  int8: ["i1", "Int8Array"],
  uint8: ["u1", "Uint8Array"],
  int16: ["i2", "Int16Array"],
  uint16: ["u2", "Uint16Array"],
  int32: ["i4", "Int32Array"],
  uint32: ["u4", "Uint32Array"],
  int64: ["i8", "BigInt64Array"],
  uint64: ["u8", "BigUint64Array"],
  float16: ["f2", "Float16Array"],
  float32: ["f4", "Float32Array"],
  float64: ["f8", "Float64Array"],
  bool: ["b1", "Uint8Array"],
  complex64: ["c8", "Float32Array"],
  complex128: ["c16", "Float64Array"],
} as const;

/** NumPy's name for an element type. A bool is a byte, and a complex number is two floats, the real part first. */
export type Dtype = keyof typeof TABLE;

export interface NumpyType {
  readonly name: Dtype;
  /** As in a header, without the byte order. */
  readonly code: string;
  readonly storage: ElementType;
  /** How many elements of a typed array hold one item. */
  readonly width: number;
}

/** Of the types that share a typed array, its own comes first. */
export const NUMPY_TYPES: readonly NumpyType[] = Object.entries(TABLE).map(([name, [code, array]]) => ({
  name: name as Dtype,
  code,
  storage: elementTypeNamed(array)!,
  width: code.startsWith("c") ? 2 : 1,
}));
