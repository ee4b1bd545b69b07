import { Encoding } from "../../../proto/generated/rankwire/v1/options";
import { DataWriter } from "./write-data";

const kindOf = (value) => new DataWriter(() => Encoding.ENCODING_RAW, Infinity).write(value).kind;

test("a list is JSON while all of its items are, and otherwise a tuple", () => {
  expect(kindOf([1, [null]])).toEqual({ $case: "value", value: [1, [null]] });
  expect(kindOf([1, 2n, "a", undefined]).value.items.map(({ kind }) => kind)).toEqual([
    { $case: "value", value: 1 },
    { $case: "bigint", value: "2" },
    { $case: "value", value: "a" },
    undefined,
  ]);
});
