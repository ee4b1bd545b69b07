import fc from "fast-check";
import { ExchangeRequest, ExchangeResponse } from "../../../proto/generated/rankwire/internal/v1/window";
import { BULK_BYTES } from "../messages";
import { FieldWriter } from "./fields";
import { readRequest, writeRequest } from "./requests";
import { readResponse, writeResponse } from "./responses";

const RUNS = { seed: 1, numRuns: 150 };

const record = (fields) => fc.record(fields, { noNullPrototype: true });
const maybe = (value) => fc.option(value, { nil: undefined });
const uint32 = fc.nat(2 ** 32 - 1);
const uint64 = fc.oneof(fc.nat(300), fc.maxSafeNat());
const list = (value) => fc.array(value, { maxLength: 4 });
const bytes = fc.oneof(
  { weight: 12, arbitrary: fc.uint8Array() },
  { weight: 1, arbitrary: fc.nat(255).map((byte) => new Uint8Array(BULK_BYTES + byte).fill(byte, byte)) },
);
const batch = record({ steps: bytes, operands: bytes });
const failure = maybe(record({ code: fc.string(), detail: fc.string() }));
const actions = (names, value) => record({ $case: fc.constantFrom(...names), value });

const command = record({
  id: uint64,
  context: uint64,
  origin: uint32,
  target: uint32,
  epoch: uint64,
  refresh: fc.boolean(),
  trace: maybe(fc.uint8Array()),
  action: fc.oneof(
    actions(["operate", "publish"], batch),
    actions(["fence"], record({ flags: uint32, targets: list(uint32), counts: list(uint64) })),
    actions(["lock", "unlock"], record({ ticket: uint64, shared: fc.boolean(), all: fc.boolean() })),
    actions(["sync", "start", "complete", "discard", "attach"], fc.constant({})),
    actions(["post", "wait", "test", "evict"], record({ ranks: list(uint32) })),
    actions(
      ["create"],
      record({ size: uint32, elementType: uint32, length: uint32, mirrored: fc.boolean() }),
    ),
  ),
});
const request = record({
  hello: maybe(record({ job: fc.string(), generation: fc.string(), rank: uint32 })),
  commands: list(command),
});
const reply = record({
  id: uint64,
  failure,
  data: bytes,
  changes: maybe(batch),
  partial: fc.boolean(),
  delay: maybe(record({ rank: uint32, milliseconds: fc.nat().map((whole) => whole / 8) })),
});
const response = record({ replies: list(reply), failure });

describe.each([
  ["request", request, ExchangeRequest, writeRequest, readRequest],
  ["response", response, ExchangeResponse, writeResponse, readResponse],
])("a %s", (_, messages, generated, write, read) => {
  const canonical = (message) => Buffer.from(generated.encode(message).finish());

  test("that we write means the same to generated code", () => {
    const writer = new FieldWriter();
    const property = fc.property(messages, (message) => {
      writer.reset();
      write(writer, message);
      const ours = Buffer.concat([writer.head, writer.tail ?? new Uint8Array(0)]);
      return canonical(generated.decode(ours)).equals(canonical(message));
    });
    fc.assert(property, RUNS);
  });

  test("that generated code writes means the same to us", () => {
    const property = fc.property(messages, (message) =>
      canonical(read(canonical(message))).equals(canonical(message)),
    );
    fc.assert(property, RUNS);
  });

  test("that lacks its last byte is refused", () => {
    const property = fc.property(messages, (message) => {
      const whole = canonical(message);
      fc.pre(whole.length > 0);
      expect(() => read(whole.subarray(0, -1))).toThrow("MPI_ERR_INTERN");
    });
    fc.assert(property, RUNS);
  });
});

test("bulk operands that end a message are not copied", () => {
  const operands = new Uint8Array(BULK_BYTES);
  const writer = new FieldWriter();
  const action = { $case: "operate", value: { steps: new Uint8Array(12), operands } };
  writeRequest(writer, { commands: [{ id: 1, context: 1, origin: 0, target: 0, epoch: 0, action }] });
  expect(writer.tail).toBe(operands);
  expect(writer.head.length).toBeLessThan(64);
});
