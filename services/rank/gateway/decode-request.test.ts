import { BinaryWriter, WireType } from "@bufbuild/protobuf/wire";
import { RankServiceService } from "../../../proto/generated/rankwire/v1/rank_service";
import { RankService } from "../../../test/support/clients";
import { decodeRequest } from "./decode-request";

const { path, requestDeserialize } = RankServiceService.alltoall;
const { requestSerialize } = RankService.service.Alltoall;
const many = (item, length = 500_000) => Array(length).fill(item);

test.each([
  ["blocks", () => many({ float64: {} })],
  ["items of a tuple", () => [{ tuple: { items: many({}) } }]],
  ["lists in a JSON value", () => [{ value: { listValue: { values: many({ listValue: {} }) } } }]],
])("half a million empty %s are refused before any is decoded", (_, blocks) => {
  const decode = jest.fn();
  expect(() => decodeRequest(requestSerialize({ blocks: blocks() }), path, decode)).toThrow(
    /^MPI_ERR_NO_MEM.*so many parts/,
  );
  expect(decode).not.toHaveBeenCalled();
});

test.each([
  ["a block for each of 16,384 ranks", () => many({ float64: { values: [1] } }, 2 ** 14)],
  ["half a million numbers in an array", () => [{ float64: { values: many(0.5) } }]],
  [
    "half a million numbers in a JSON list",
    () => [{ value: { listValue: { values: many({ numberValue: 1 }) } } }],
  ],
])("%s are taken, and charged more than their bytes", (_, blocks) => {
  const bytes = requestSerialize({ blocks: blocks() });
  expect(decodeRequest(bytes, path, () => "decoded")).toMatchObject({ request: "decoded" });
  expect(decodeRequest(bytes, path, () => "decoded").sizeBytes).toBeGreaterThan(2 * bytes.length);
});

test("a large request that is cut short is an argument error", () => {
  const bytes = new BinaryWriter()
    .tag(1, WireType.LengthDelimited)
    .uint32(90_000)
    .raw(Buffer.alloc(20_000, 8))
    .finish();
  expect(() => decodeRequest(Buffer.from(bytes), path, requestDeserialize)).toThrow(
    /^MPI_ERR_ARG.*cannot be decoded/,
  );
});
