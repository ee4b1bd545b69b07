import { BinaryReader, BinaryWriter } from "@bufbuild/protobuf/wire";
import { fromBinary, toBinary, fromJsonString, toJsonString } from "@bufbuild/protobuf";
import { ValueSchema } from "@bufbuild/protobuf/wkt";
import { MAX_JSON_DEPTH, Value } from "./json-value";

const encode = (value) => Value.encode(value, new BinaryWriter()).finish();
const decode = (bytes) => Value.decode(new BinaryReader(bytes), bytes.length);

test("agrees with protobuf-es in both directions", () => {
  const text = '{"a":[1.5,null,false,"é",[],{}],"":{"b":0}}';
  expect(toJsonString(ValueSchema, fromBinary(ValueSchema, encode(JSON.parse(text))))).toBe(text);
  expect(JSON.stringify(decode(toBinary(ValueSchema, fromJsonString(ValueSchema, text))))).toBe(text);
});

test("__proto__ is a key like any other", () => {
  const text = '{"__proto__":{"a":1}}';
  expect(JSON.stringify(decode(encode(JSON.parse(text))))).toBe(text);
});

test("nesting is limited", () => {
  const nested = (depth) => encode(JSON.parse("[".repeat(depth) + "]".repeat(depth)));
  expect(decode(nested(MAX_JSON_DEPTH))).toHaveLength(1);
  expect(() => decode(nested(MAX_JSON_DEPTH + 1))).toThrow("levels");
});
