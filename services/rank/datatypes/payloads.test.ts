import { fromPayload, sinkFor, toPayload } from "./payloads";
import { datatype } from ".";
import { bytesOf } from "../../../lib/element-types";

function deliver(data, into) {
  const payload = toPayload(data);
  const sink = sinkFor(into);
  sink.open(payload.type, payload.data.byteLength);
  sink.write(0, bytesOf(payload.data));
  return sink.close();
}

const everyOther = datatype.vector({ count: 2, stride: 2 });

test("a typed array is lent, not copied", () => {
  const array = Float32Array.of(1);
  expect(fromPayload(toPayload(array))).toBe(array);
});

test.each([
  [Int16Array.of(1, 2)],
  [Buffer.from("ab")],
  [Uint8Array.of(1)],
  [{ a: [1n] }],
  [undefined],
  [null],
])("%p arrives as the same kind", (data) => {
  expect(deliver(data)).toStrictEqual(data);
});

test("`into` gives the array, its filled prefix or a view's array", () => {
  const into = new Int32Array(3);
  expect(deliver(Int32Array.of(1, 2, 3), into)).toBe(into);
  expect(deliver(everyOther.over(Int32Array.of(4, 5, 6)), into)).toEqual(Int32Array.of(4, 6));
  expect(deliver(Int32Array.of(7, 8), everyOther.over(into))).toBe(into);
  expect(into).toEqual(Int32Array.of(7, 6, 8));
});

test.each([[[]], [null], [new DataView(new ArrayBuffer(1))], [everyOther]])(
  "%p is refused as `into`",
  (into) => {
    expect(() => sinkFor(into)).toThrow(/^MPI_ERR_BUFFER/);
  },
);

test.each([
  [new Int32Array(3), /^MPI_ERR_TRUNCATE/],
  [new Float32Array(2), /^MPI_ERR_TYPE/],
  ["text", /^MPI_ERR_TYPE/],
])("a view refuses a message that does not fit (%#)", (data, message) => {
  expect(() => deliver(data, everyOther.over(new Int32Array(3)))).toThrow(message);
});

test("an array whose buffer was transferred is refused, and not sent as an empty one", () => {
  const array = Float32Array.of(1);
  structuredClone(array.buffer, { transfer: [array.buffer] });
  expect(() => toPayload(array)).toThrow(/^MPI_ERR_BUFFER.*detached/);
});
