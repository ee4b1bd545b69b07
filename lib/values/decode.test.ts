import fc from "fast-check";
import { MpiError } from "../errors";
import { decodeValue, encodeValue } from ".";
import { Tag } from "./format";

const shared = { id: 300 };
const SAMPLE = encodeValue([
  JSON.parse('{ "__proto__": { "polluted": 1 }, "constructor": { "prototype": { "polluted": 1 } } }'),
  new Map([[shared, new Set([shared, { id: -0.5 }])]]),
  Object.assign(new TypeError("t"), { stack: "", ["__proto_x"]: {} }),
  Object.assign(new Array(3), { 1: "😀", lengti: 5 }),
  [new Date(1), -5n, Float64Array.of(1), Buffer.of(1), Object.create(null), "a longer piece of text"],
]);
const HUGE_COUNT = [0xff, 0xff, 0xff, 0xff, 0x0f];

test("every truncation is refused", () => {
  for (let length = 0; length < SAMPLE.length; length++) {
    expect(() => decodeValue(SAMPLE.subarray(0, length))).toThrow(/^MPI_ERR_TYPE.*malformed/);
  }
});

test.each([
  ["trailing bytes", [1, 1]],
  ["an unknown tag", [0xff]],
  ["an unknown shape", [0x80]],
  ["a reference ahead", [Tag.REFERENCE, 0]],
  ["half an element", [Tag.TYPED_ARRAY, 3, 1, 0]],
  ["an unknown element type", [Tag.TYPED_ARRAY, 15, 0]],
  ["an error of another class", [Tag.ERROR, Tag.LATIN1, 8, ...Buffer.from("Function"), 0, 0]],
  ["deep nesting", [...Array.from({ length: 1001 }, () => [Tag.ARRAY, 1]).flat(), 0]],
  ...["ARRAY", "MAP", "SET", "OBJECT", "LATIN1", "UTF16"].map((name) => [
    `a false count for ${name}`,
    [Tag[name], ...HUGE_COUNT],
  ]),
])("%s is refused", (_, bytes) => {
  expect(() => decodeValue(Uint8Array.from(bytes))).toThrow(/^MPI_ERR_TYPE.*malformed/);
});

test("holes take no memory", () => {
  // Stored densely, these would take 160 GB.
  const value = Array.from({ length: 1000 }, () => Object.assign(new Array(2 ** 32 - 1), { length: 2e7 }));
  expect(decodeValue(encodeValue(value)).map((array) => array.length)).toEqual(new Array(1000).fill(2e7));
});

test("damaged bytes give a plain value or an MpiError, and no prototype changes", () => {
  const prototypes = [Object, Array, Error, Map].map((Class) => Class.prototype);
  const keysBefore = prototypes.map(Reflect.ownKeys);
  const byte = fc.oneof(fc.nat(255), fc.constantFrom(...Object.values(Tag), ...Buffer.from("_h")));
  const damage = fc.array(fc.tuple(fc.nat(SAMPLE.length - 1), byte), { minLength: 1, maxLength: 3 });
  const outcomes = new Set();
  for (const edits of fc.sample(damage, { seed: 1, numRuns: 4000, unbiased: true })) {
    const bytes = Uint8Array.from(SAMPLE);
    for (const [at, value] of edits) bytes[at] = value;
    let value;
    try {
      value = decodeValue(bytes);
    } catch (error) {
      outcomes.add(error instanceof MpiError ? "refused" : error);
      continue;
    }
    // Encoding refuses any object with a strange prototype.
    encodeValue(value);
    outcomes.add("decoded");
  }
  expect(outcomes).toEqual(new Set(["refused", "decoded"]));
  expect(prototypes.map(Reflect.ownKeys)).toEqual(keysBefore);
});
