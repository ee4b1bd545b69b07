import fc from "fast-check";
import { MpiError } from "../../../../lib/errors";
import { PeerFrame } from "../../../../proto/generated/rankwire/internal/v1/peer";
import { Frame, FrameKind } from "../../ports/frames";
import { FrameReader } from "./frame-reader";
import { append, FrameWriter } from "./frame-writer";

const big = fc.oneof(fc.nat(300), fc.nat(), fc.maxSafeNat());
const name = fc.string({ unit: "grapheme", maxLength: 50 });
const orUnknown = fc.integer({ min: -1, max: 9 });
const signature = fc.record(
  { kind: name, label: name, op: name, root: orUnknown, type: orUnknown, count: orUnknown, algorithm: name },
  { noNullPrototype: true },
);
const frames = fc
  .record({
    kind: fc.integer({ min: FrameKind.Eager, max: FrameKind.Repayment }),
    id: big,
    context: big,
    source: fc.nat(),
    tag: fc.integer({ min: -1 }),
    byteLength: big,
    oldest: fc.boolean(),
    sequence: big,
    signature: fc.option(signature, { nil: undefined }),
    trace: fc.option(fc.uint8Array(), { nil: undefined }),
    bytes: fc.uint8Array({ maxLength: 300, size: "max" }),
  })
  .map((fields) => {
    const frame = Object.assign(new Frame(fields.kind), fields);
    if (frame.kind === FrameKind.Eager) frame.byteLength = frame.bytes.length;
    else if (frame.kind !== FrameKind.Data) frame.bytes = undefined;
    return frame;
  });

const writer = new FrameWriter();
function encode(frame) {
  const target = new Uint8Array(20_000);
  return target.subarray(0, append(target, writer.writeHead(frame, target, 0), frame.bytes ?? []));
}

test("a frame is the bytes that the generated protobuf code writes, and reads back the same", () => {
  const reader = new FrameReader();
  const property = fc.property(frames, (frame) => {
    const reference = PeerFrame.encode(frame).finish();
    expect([...encode(frame)]).toEqual([...reference]);
    expect(reader.read(reference, 0, reference.length, 0)).toEqual(frame);
  });
  fc.assert(property, { seed: 3, numRuns: 1000 });
});

test("a frame that is cut within its payload gives its header, and says what is missing", () => {
  const reader = new FrameReader();
  const laden = frames.filter(({ bytes }) => bytes?.length > 0);
  const property = fc.property(laden, fc.nat(), (frame, draw) => {
    const bytes = encode(frame);
    const missing = 1 + (draw % frame.bytes.length);
    const head = reader.read(bytes, 0, bytes.length - missing, missing);
    expect({ ...head }).toEqual({ ...frame, isPartial: true, bytes: frame.bytes.subarray(0, -missing) });
    expect(reader.missingPayloadBytes).toBe(missing);
  });
  fc.assert(property, { seed: 5, numRuns: 200 });
});

test("damaged bytes give an MpiError, or a frame whose data matches its size", () => {
  const reader = new FrameReader();
  let refused = 0;
  const damage = fc.array(fc.tuple(fc.nat(), fc.nat(255)), { minLength: 1, maxLength: 4 });
  const property = fc.property(frames, damage, fc.nat(1), (original, changes, cut) => {
    const bytes = encode(original);
    for (const [at, value] of changes) bytes[at % bytes.length] = value;
    let frame;
    try {
      frame = reader.read(bytes, 0, bytes.length - cut, 0);
    } catch (error) {
      expect(error).toBeInstanceOf(MpiError);
      refused++;
    }
    if (frame?.kind === FrameKind.Eager) expect(frame.bytes?.length ?? 0).toBe(frame.byteLength);
  });
  fc.assert(property, { seed: 4, numRuns: 2000 });
  expect(refused).toBeGreaterThan(400);
});
