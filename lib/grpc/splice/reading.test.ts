import fc from "fast-check";
import { MAX_GRPC_MESSAGE_BYTES } from "../options";
import { FrameParser } from "./frames";
import { HEAD_BYTES, MessageReader } from "./message-reader";
import { gathering } from "./whole-messages";

const SEED = { seed: 15, numRuns: 300 };

function frame(type, flags, id, body) {
  const header = Buffer.alloc(9);
  header.writeUIntBE(body.length, 0, 3);
  header.set([type, flags], 3);
  header.writeUInt32BE(id, 5);
  return Buffer.concat([header, body]);
}

const data = (body, padding) =>
  padding === null
    ? frame(0, 0, 1, body)
    : frame(0, 8, 1, Buffer.concat([Buffer.of(padding), body, Buffer.alloc(padding)]));

function prefixed(message, length = message.length, compressed = 0) {
  const prefix = Buffer.of(compressed, 0, 0, 0, 0);
  prefix.writeUInt32BE(length, 1);
  return Buffer.concat([prefix, message]);
}

/** Cuts `bytes` into pieces of these sizes, taken round and round. */
function cut(bytes, sizes) {
  const pieces = [];
  for (let at = 0, turn = 0; at < bytes.length; turn++)
    pieces.push(bytes.subarray(at, (at += sizes[turn % sizes.length])));
  return pieces;
}

/** The two readers, joined as a connection joins them. `isDirect` reads into the room wherever there is one. */
function readAll(pieces, isDirect = false) {
  const seen = { messages: [], control: [], windowBytes: 0 };
  const reader = new MessageReader({
    onMessage: gathering((message) => seen.messages.push(message.toString("hex"))),
  });
  const parser = new FrameParser({
    onDataFrame: (_id, length) => (seen.windowBytes += length),
    onData: (bytes, start, end) => reader.read(bytes, start, end),
    onControlFrame: (bytes) => seen.control.push(bytes.toString("hex")),
  });
  for (const piece of pieces) {
    const room = isDirect && parser.dataBytes > 0 ? reader.room(parser.dataBytes) : undefined;
    const direct = room ? piece.copy(room) : 0;
    if (room) {
      reader.filled(direct);
      parser.skipData(direct);
    }
    const stage = Buffer.from(piece);
    parser.parse(stage, direct, stage.length);
    stage.fill(0xdd);
  }
  return seen;
}

const size = fc.oneof(
  fc.nat(12),
  fc.integer({ min: HEAD_BYTES - 3, max: HEAD_BYTES + 3 }),
  fc.nat(3 * HEAD_BYTES),
);
const steps = fc.array(
  size.map((bytes) => bytes + 1),
  { minLength: 1, maxLength: 5 },
);
const filled = (length, salt) => Buffer.from(Uint8Array.from({ length }, (_, at) => (at * 31 + salt) % 251));

test("any split of the bytes, into frames and into reads, gives the same messages", () => {
  const paddings = fc.array(fc.option(fc.nat(255)), { minLength: 1, maxLength: 4 });
  const ping = frame(6, 0, 0, Buffer.from("12345678"));
  fc.assert(
    fc.property(
      fc.array(size, { maxLength: 5 }),
      steps,
      paddings,
      steps,
      fc.boolean(),
      (sizes, frameSizes, pads, readSizes, isDirect) => {
        const messages = sizes.map(filled);
        const bodies = cut(
          Buffer.concat(messages.map((message) => prefixed(message))),
          frameSizes.map((bytes) => bytes + 20),
        );
        const frames = bodies.map((body, index) => data(body, pads[index % pads.length]));
        const wire = Buffer.concat(frames.flatMap((one) => [one, ping, data(Buffer.alloc(0), null)]));
        expect(readAll(cut(wire, readSizes), isDirect)).toEqual({
          messages: messages.map((message) => message.toString("hex")),
          control: frames.map(() => ping.toString("hex")),
          windowBytes: frames.reduce((sum, { length }) => sum + length - 9, 0),
        });
      },
    ),
    { ...SEED, numRuns: 150 },
  );
});

test("the end of a stream comes after its data, as an empty frame", () => {
  const last = frame(0, 1, 1, prefixed(Buffer.of(7)));
  expect(readAll(cut(last, [1]))).toMatchObject({ messages: ["07"], control: ["000000000100000001"] });
});

test.each([
  ["padding beyond its frame", frame(0, 8, 1, Buffer.of(2, 0)), /shorter than its padding/],
  [
    "a padded frame with no room for its pad length",
    frame(0, 8, 1, Buffer.alloc(0)),
    /shorter than its padding/,
  ],
  ["a compressed message", data(prefixed(Buffer.of(1), 1, 1), null), /is compressed/],
  [
    "a message above the limit",
    data(prefixed(Buffer.alloc(0), MAX_GRPC_MESSAGE_BYTES + 1), null),
    /the limit is/,
  ],
  ["an answer in HTTP/1", Buffer.from("HTTP/1.1 400 Bad Request\r\n"), /does not speak gRPC/],
])("%s is refused from its header, however it is split", (_, wire, reason) => {
  for (const step of [1, 2, 7, 100]) expect(() => readAll(cut(wire, [step]))).toThrow(reason);
});

test("damaged bytes give messages or one of our errors, and nothing larger than what came", () => {
  const whole = Buffer.concat(
    [3, 40, 0, 9].map((length) => data(prefixed(filled(length, 1)), length % 2 ? null : 3)),
  );
  const damage = fc.array(fc.tuple(fc.nat(whole.length - 1), fc.nat(255)), { minLength: 1, maxLength: 4 });
  fc.assert(
    fc.property(damage, steps, (changes, readSizes) => {
      const wire = Buffer.from(whole);
      for (const [at, value] of changes) wire[at] = value;
      const outcomeOf = (pieces) => {
        try {
          return readAll(pieces);
        } catch (error) {
          expect(error.message).toMatch(/^(an HTTP\/2 frame|a gRPC message) /);
          return error.message;
        }
      };
      const outcome = outcomeOf([wire]);
      expect(outcomeOf(cut(wire, readSizes))).toEqual(outcome);
      expect((outcome.messages ?? []).join("").length / 2).toBeLessThan(wire.length);
    }),
    SEED,
  );
});
