import { datatype } from "../../services/rank/datatypes";
import { decodeValue, encodeValue } from "../../lib/values";

test("a plain value passes the longest string and 2^31 bytes", () => {
  const text = "é".repeat(2 ** 28 + 1);
  const array = new Float64Array(2 ** 28);
  array[array.length - 1] = 1.5;
  const copy = decodeValue(encodeValue([text, array, text, { after: "😀", share: 0.25 }]));
  expect([copy[0] === text, copy[2] === text]).toEqual([true, true]);
  expect([copy[1].length, copy[1].at(-1), copy[3]]).toEqual([2 ** 28, 1.5, { after: "😀", share: 0.25 }]);
});

test("a plain value above 4 GiB is refused", () => {
  expect(() => encodeValue([new Float64Array(2 ** 29)])).toThrow(/^MPI_ERR_COUNT.*4 GiB/);
});

test.each([1, 100])("a view reaches past 2^32 bytes, in blocks of %i", (blockLength) => {
  const array = new Float64Array(2 ** 29 + 100);
  const view = datatype.vector({ count: 3, blockLength, stride: 2 ** 28 }).over(array);
  const packed = Float64Array.from({ length: view.length }, (_, i) => i + 1);
  view.unpack(packed);
  expect([array[2 ** 28], array[2 ** 29]]).toEqual([blockLength + 1, 2 * blockLength + 1]);
  expect(view.pack()).toEqual(packed);
});
