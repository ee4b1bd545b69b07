import { bytesOf, elementTypeNamed } from "../element-types";
import { combineArriving } from "./arriving";
import { kernelFor } from "./operators";

const subtract = (out, left, right) => out.forEach((_, i) => (out[i] = left[i] - right[i]));

describe.each([
  ["Float64Array", "sum", (a, b) => a + b],
  ["Float64Array", "prod", (a, b) => a * b],
  ["Float64Array", "max", Math.max],
  ["Int32Array", "sum", (a, b) => a + b],
  ["Int16Array", subtract, (a, b) => a - b],
])("%s, %s", (name, op, model) => {
  const type = elementTypeNamed(name);
  const kernel = typeof op === "string" ? kernelFor(op, type) : op;

  test.each([0, 1, 63, 64, 4097, 40_001])(
    "%i elements combine at every address, on either side",
    (length) => {
      const own = type.Array.from({ length }, (_, i) => (i % 97) - 40);
      const theirs = type.Array.from({ length }, (_, i) => (i % 89) + 1);
      for (let offset = 0; offset < type.bytes; offset++) {
        const bytes = new Uint8Array(offset + theirs.byteLength).subarray(offset);
        bytes.set(bytesOf(theirs));
        for (const fromLower of [true, false]) {
          const out = own.slice();
          combineArriving(kernel, type, out, out, bytes, fromLower);
          const expected = own.map((mine, i) =>
            fromLower ? model(theirs[i], mine) : model(mine, theirs[i]),
          );
          expect(Buffer.compare(bytesOf(out), bytesOf(expected))).toBe(0);
        }
      }
    },
  );
});
