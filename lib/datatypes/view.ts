import type { TypedArray } from "../element-types";
import type { Sink } from "../payload";

/** The elements of an array that a datatype selects. */
export abstract class View<A extends TypedArray = TypedArray> {
  abstract readonly array: A;
  abstract readonly length: number;
  abstract pack(): A;
  abstract unpack(packed: TypedArray): void;
  /** @internal */
  abstract sink(): Sink<A>;
}

export function isView(value: unknown): value is View {
  return value instanceof View;
}
