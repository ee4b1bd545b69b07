import fc from "fast-check";
import { MpiError } from "../../../lib/errors";
import { datatype } from ".";

const { contiguous, indexed, resized, struct, subarray, vector } = datatype;
const pair = struct({
  fields: { x: { type: Float64Array, offset: 0 }, tag: { type: Int8Array, offset: 8 } },
});

test("the examples of the MPI standard give its type maps", () => {
  const starts = (type) => [...type.runs()].map((run) => run.offset);
  expect([pair.size, pair.extent]).toEqual([9, 16]);
  expect(starts(contiguous({ count: 3, of: pair }))).toEqual([0, 16, 32]);
  expect(starts(vector({ count: 2, blockLength: 3, stride: 4, of: pair }))).toEqual([0, 16, 32, 64, 80, 96]);
  expect(starts(vector({ count: 3, stride: -2, of: pair }))).toEqual([0, -32, -64]);
  expect(starts(indexed({ blockLengths: [3, 1], displs: [4, 0], of: pair }))).toEqual([64, 80, 96, 0]);
});

test("extents and offsets may be negative", () => {
  const bounds = ({ lowerBound, extent }) => [lowerBound, extent];
  const backward = resized({ of: contiguous({ count: 4 }), lowerBound: 6, extent: -9 });
  // Bounds are the least lower and the greatest upper one of all copies. Here one copy has 6 and -3.
  expect(bounds(contiguous({ count: 3, of: backward }))).toEqual([-12, 9]);
  expect(bounds(indexed({ displs: [1], of: backward }))).toEqual([-3, -9]);
  expect(bounds(vector({ count: 2, stride: -2, of: backward }))).toEqual([6, 9]);
  expect(bounds(struct({ fields: { a: { type: Int16Array, offset: 0, of: backward } } }))).toEqual([12, -18]);

  const before = struct({
    fields: { a: { type: Int8Array, offset: 0 }, b: { type: Int16Array, offset: -2 } },
  });
  expect(bounds(before)).toEqual([-2, 4]);
  expect(before.over(Buffer.from("abcdefg"), { offset: 2, count: 2 }).pack().toString()).toBe("cabgef");
  expect(() => before.over(Buffer.from("abcdefg"))).toThrow(/^MPI_ERR_BUFFER.*elements -2 to 0/);

  const array = Int8Array.of(1, 2, 3);
  resized({ extent: -1 }).over(array, { offset: 2, count: 3 }).unpack(array);
  expect([...array]).toEqual([3, 2, 1]);
  expect([
    ...indexed({ displs: [5] })
      .over(array, { offset: -4 })
      .pack(),
  ]).toEqual([2]);
});

test("a struct's extent steps over the fields that it leaves out", () => {
  const second = struct({ fields: { b: { type: Uint8Array, offset: 1 } }, extent: 3 });
  expect(second.over(Buffer.from("abcdef"), { count: 2 }).pack()).toStrictEqual(Buffer.from("be"));
});

test("a regular type takes no memory for its count", () => {
  const huge = vector({
    count: 2 ** 20,
    stride: 3,
    of: vector({ count: 2 ** 20, blockLength: 2, stride: 5 }),
  });
  const [first, second] = huge.runs({ offset: 1 });
  expect([huge.size, first, second]).toEqual([2 ** 41, { offset: 1, length: 2 }, { offset: 6, length: 2 }]);
});

test("a datatype is immutable, and keeps no hold on the caller's lists", () => {
  const displs = [1];
  const type = indexed({ displs });
  displs[0] = 0;
  expect([...type.over(Int8Array.of(5, 6)).pack()]).toEqual([6]);
  expect(Object.isFrozen(type)).toBe(true);
});

const nest = (depth) => Array.from({ length: depth }).reduce((of) => resized({ of, extent: 1 }), undefined);

test.each([
  [() => vector({ count: -1, stride: 1 }), /^MPI_ERR_COUNT: datatype.vector: `count` .* not -1/],
  [() => vector({ count: 1 }), /^MPI_ERR_ARG.*`stride` .* not undefined/],
  [() => vector({ count: 1, stride: 1, blocklength: 2 }), /"blocklength" is not an option.*blockLength/],
  [() => vector(3, 1, 4), /^MPI_ERR_ARG.*takes \{ count/],
  [() => contiguous({ count: 1, of: Float64Array }), /^MPI_ERR_TYPE.*`of` must be a datatype/],
  [() => indexed({ displs: [0, 1.5] }), /`displs\[1\]` .* not 1.5/],
  [() => indexed({ displs: [0], blockLengths: [1, 1] }), /1 displs and 2 blockLengths/],
  [() => subarray({ sizes: [4, 4], subsizes: [1, 3], starts: [0, 2] }), /dimension 1, start 2 and subsize 3/],
  [() => struct({ fields: { x: { type: "double", offset: 0 } } }), /^MPI_ERR_TYPE.*field "x"/],
  [() => pair.over(new Float64Array(2)), /^MPI_ERR_TYPE.*lies over bytes/],
  [() => pair.over([1]), /^MPI_ERR_BUFFER.*not an Array/],
  [() => pair.over(new Uint8Array(24), { count: 2 }), /^MPI_ERR_BUFFER.*0 to 24, but the array has 24/],
  [() => vector({ count: 2 ** 30, stride: 2 ** 30 }), /^MPI_ERR_COUNT.*2\^52/],
  [
    () =>
      vector({ count: 2 ** 50, stride: 0 })
        .over(new Int8Array(1))
        .pack(),
    /^MPI_ERR_NO_MEM/,
  ],
  [() => resized({ of: nest(32), extent: 1 }), /^MPI_ERR_TYPE.*32 deep/],
])("a bad description is refused by name (%#)", (make, message) => {
  expect(make).toThrow(message);
});

test("damaged descriptions give an MpiError or a view that stays in bounds", () => {
  const valid = [
    [contiguous, { count: 2, of: pair }],
    [vector, { count: 2, blockLength: 2, stride: 3, of: nest(31) }],
    [indexed, { displs: [3, 0], blockLengths: [1, 2], of: undefined }],
    [subarray, { sizes: [4, 4], subsizes: [2, 2], starts: [1, 1], order: "F", of: undefined }],
    [resized, { of: pair, extent: 2, lowerBound: 0 }],
    [(field) => struct({ fields: { field } }), { type: Int16Array, offset: 2, count: 2, of: undefined }],
    [struct, { fields: {}, extent: 4 }],
    [(placement) => vector({ ...placement, stride: -1 }), { count: 1, blockLength: 1 }],
  ];
  const number = fc.constantFrom(-1, -0, 0, 1, 3, 0.5, NaN, Infinity, 2 ** 31, 2 ** 53 - 1, -(2 ** 52));
  const other = fc.constantFrom(
    null,
    undefined,
    "2",
    2n,
    true,
    Symbol(),
    pair,
    Object,
    new Array(2 ** 32 - 1),
  );
  const junk = fc.oneof(number, other, fc.array(number, { maxLength: 2 }), fc.anything({ maxDepth: 1 }));
  const damages = fc.tuple(fc.constantFrom(...valid), fc.array(fc.tuple(fc.nat(9), junk), { maxLength: 2 }));
  const outcomes = new Set();
  for (const [[make, options], edits] of fc.sample(damages, { seed: 1, numRuns: 3000 })) {
    const names = Object.keys(options);
    const damaged = {
      ...options,
      ...Object.fromEntries(edits.map(([i, value]) => [names[i % names.length], value])),
    };
    const memory = new Uint8Array(96).fill(1, 16, 80);
    try {
      const view = make(damaged).over(memory.subarray(16, 80), { count: 2 });
      view.checkReceivable();
      outcomes.add(view.pack().includes(0) ? "read outside" : "packed");
    } catch (error) {
      outcomes.add(error instanceof MpiError ? "refused" : error);
    }
  }
  expect(outcomes).toEqual(new Set(["packed", "refused"]));
});
