import { readFileSync } from "node:fs";
import { inspect } from "node:util";
import { runInNewContext } from "node:vm";
import fc from "fast-check";
import { NATIVE_TYPES } from "../../test/support/element-types";
import { MpiError } from "../errors";
import { decodeValue, encodeValue } from ".";

const sent = (value) => decodeValue(encodeValue(value));

/** Shows what equality matchers pass over: the order of keys, holes, prototypes and hidden fields. */
const shown = (value) =>
  inspect(value, { depth: null, showHidden: true, maxArrayLength: null, maxStringLength: null }).replace(
    /\[(byteOffset|buffer)\]: (\d+|\w*ArrayBuffer \{[^}]*\})/g,
    "",
  );

const nested = (depth) => Array.from({ length: depth }).reduce((inner) => [inner], 0);

function caught(action) {
  try {
    return action();
  } catch (error) {
    return error;
  }
}

test.each(
  Object.entries({
    numbers: [0, -0, 127, 128, -1, 2 ** 31, -(2 ** 31), 0.1, NaN, -Infinity, 5e-324],
    bigints: [0n, -1n, 2n ** 64n, -(7n ** 500n)],
    strings: [
      "",
      "\0",
      "é",
      "\ud800",
      "a\udc00",
      "😀",
      "\ufeffa",
      "ÿ".repeat(200),
      `${"x".repeat(200)}\ud800`,
    ],
    holes: [Object.assign(new Array(3), { 1: undefined }), Object.assign([], { 4e9: 1 })],
    "as many holes as named properties": Object.assign(new Array(2), { 0: 1, name: 2 }),
    "a regular expression's match": /(?<first>a)/.exec("ba"),
    "inherited names": JSON.parse('{ "__proto__": { "a": 1 }, "constructor": 2, "toString": 3 }'),
    "no prototype": Object.assign(Object.create(null), { ["__proto__"]: 1, a: undefined }),
    dates: [new Date(-1), new Date(NaN)],
    containers: new Map([[{ a: 1 }, new Set([NaN, undefined])]]),
    "typed arrays": [Buffer.from("abc"), ...NATIVE_TYPES.map((type) => new type.Array(3).subarray(1))],
    "more shapes than slots": Array.from({ length: 200 }, (_, i) => ({ [`k${(i * i) % 83}`]: i })),
  }),
)("%s arrive as sent", (_, value) => {
  expect(shown(sent(value))).toBe(shown(value));
});

test("arbitrary values arrive as sent", () => {
  const anything = fc.anything({
    withBigInt: true,
    withDate: true,
    withMap: true,
    withSet: true,
    withNullPrototype: true,
    withSparseArray: true,
    withTypedArray: true,
    stringUnit: "binary",
    maxDepth: 3,
  });
  const property = fc.property(anything, (value) => {
    expect(shown(sent(value))).toBe(shown(value));
  });
  fc.assert(property, { seed: 1, numRuns: 400 });
});

test.each([
  [Error, new Error()],
  [RangeError, Object.assign(new RangeError("far", { cause: new Set([1]) }), { name: "Far", limit: 3n })],
  [AggregateError, new AggregateError([new TypeError("one")], "many")],
  [MpiError, new MpiError("MPI_ERR_RANK", "no such rank", { cause: 7 })],
  [Error, caught(() => readFileSync(__dirname))],
  [RangeError, caught(() => Buffer.alloc(-1))],
])("an error keeps its class and fields (%#)", (Class, error) => {
  const copy = sent(error);
  expect(Object.getPrototypeOf(copy)).toBe(Class.prototype);
  expect(Object.entries(copy)).toEqual(Object.entries(error));
  for (const key of ["name", "message", "stack", "cause", "errors"]) expect(copy[key]).toEqual(error[key]);
  expect("cause" in copy).toBe("cause" in error);
});

test("shared references and cycles keep their identity", () => {
  const parts = [{}, [], new Map(), new Set(), new Date(), new Error(), new Int8Array(1), new Array(2)];
  const value = { parts, again: [...parts] };
  parts[2].set(parts[2], value);
  const copy = sent(value);
  copy.parts.forEach((part, i) => expect(copy.again[i]).toBe(part));
  expect(new Set(copy.parts).size).toBe(parts.length);
  expect(copy.parts[2].get(copy.parts[2])).toBe(copy);
});

test("values of another realm are plain too", () => {
  const foreign = runInNewContext("({ list: [new Map([[1, new Date(5)]]), Float32Array.of(2), new Set()] })");
  expect(sent(foreign)).toStrictEqual({ list: [new Map([[1, new Date(5)]]), Float32Array.of(2), new Set()] });
});

test("a value shares no memory with its bytes", () => {
  const array = Uint8Array.of(1, 2);
  const bytes = encodeValue([array]);
  array.fill(9);
  const copy = decodeValue(bytes);
  bytes.fill(0);
  expect(copy).toEqual([Uint8Array.of(1, 2)]);
});

class Point {
  x = 0;
}

test.each([
  [{ items: [0, 1, 2, { callback() {} }] }, "data.items[3].callback is a function"],
  [Symbol("s"), "data is a symbol"],
  [{ "a b": new Point() }, 'data["a b"] is a Point'],
  [new Map([["k", /x/]]), 'data.get("k") is a RegExp'],
  [new Map([[new WeakMap(), 1]]), "data.keys()[0] is a WeakMap"],
  [new Set([1, Promise.resolve()]), "data.values()[1] is a Promise"],
  [[new ArrayBuffer(1)], "data[0] is an ArrayBuffer"],
  [[new Number(1)], "data[0] is a Number"],
  [new (class List extends Array {})(), "data is a List"],
  [[new (class Vector extends Float64Array {})(1)], "data[0] is a Vector"],
  [new (class Mine extends Error {})(), "data is a Mine"],
  [new (class Map extends globalThis.Map {})(), "data is a Map"],
  [Object.create({ inherited: 1 }), "data is an object"],
  [Object.create(Map.prototype), "data is a Map"],
  [new Error("", { cause: () => 1 }), "data.cause is a function"],
  [{ [Symbol("id")]: 1 }, "data[Symbol(id)] has a symbol for a key"],
  [Object.assign(new Date(), { zone: 1 }), "data.zone is a property on a Date"],
  [
    [Object.defineProperty({}, "a", { enumerable: true, get: () => BigInt(0.5) })],
    "data[0].a could not be read",
  ],
])("what would be altered is refused by name (%#)", (value, message) => {
  expect(() => encodeValue(value)).toThrow(`MPI_ERR_TYPE: ${message}`);
});

test("values nest 1000 deep and no more", () => {
  expect(JSON.stringify(sent(nested(1000)))).toBe(`${"[".repeat(1000)}0${"]".repeat(1000)}`);
  expect(() => encodeValue(nested(1001))).toThrow(/^MPI_ERR_TYPE: data.{1,100} nests deeper than 1000/);
});
