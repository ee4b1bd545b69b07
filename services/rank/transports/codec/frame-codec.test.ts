import fc from "fast-check";
import { MpiError } from "../../../../lib/errors";
import { ListenResponse } from "../../../../proto/generated/rankwire/internal/v1/peer";
import { Frame, FrameKind } from "../../ports/frames";
import { FrameReader } from "./frame-reader";
import { FrameWriter } from "./frame-writer";

const big = fc.oneof(fc.nat(300), fc.nat(), fc.maxSafeNat());
const name = fc.string({ unit: "grapheme", maxLength: 50 });
const orUnknown = fc.integer({ min: -1, max: 9 });
const signature = fc.record(
  { kind: name, label: name, op: name, root: orUnknown, type: orUnknown, count: orUnknown, algorithm: name },
  { noNullPrototype: true },
);
const frames = fc.array(
  fc
    .record({
      kind: fc.integer({ min: FrameKind.Eager, max: FrameKind.Decline }),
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
    }),
);

const writer = new FrameWriter();
function encode(list) {
  const target = new Uint8Array(list.reduce((total, frame) => total + writer.size(frame), 0));
  expect(list.reduce((offset, frame) => writer.write(frame, target, offset), 0)).toBe(target.length);
  return target;
}

test("frames are the bytes that the generated protobuf code writes, and read back the same", () => {
  const reader = new FrameReader();
  const property = fc.property(frames, (list) => {
    const reference = ListenResponse.encode({ frames: list }).finish();
    expect([...encode(list)]).toEqual([...reference]);
    expect(reader.read(reference)).toEqual(list);
  });
  fc.assert(property, { seed: 3, numRuns: 200 });
});

test("damaged bytes give an MpiError, or frames whose data matches their size", () => {
  const reader = new FrameReader();
  let refused = 0;
  const damage = fc.array(fc.tuple(fc.nat(), fc.nat(255)), { minLength: 1, maxLength: 4 });
  const property = fc.property(frames, damage, fc.nat(3), (list, changes, cut) => {
    const bytes = encode(list);
    for (const [at, value] of changes) bytes[at % bytes.length] = value;
    let read = [];
    try {
      read = reader.read(bytes.subarray(0, bytes.length - cut));
    } catch (error) {
      expect(error).toBeInstanceOf(MpiError);
      refused++;
    }
    for (const frame of read)
      if (frame.kind === FrameKind.Eager) expect(frame.bytes?.length ?? 0).toBe(frame.byteLength);
  });
  fc.assert(property, { seed: 4, numRuns: 500 });
  expect(refused).toBeGreaterThan(100);
});
