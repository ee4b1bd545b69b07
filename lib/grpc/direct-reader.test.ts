import fc from "fast-check";
import { MessageCutter } from "./direct-reader";
import { MessageBuffers } from "./message-buffers";

function framed(message: Buffer, flag = 0) {
  const prefix = Buffer.of(flag, 0, 0, 0, 0);
  prefix.writeUInt32BE(message.length, 1);
  return Buffer.concat([prefix, message]);
}

test("messages come out whole, however the stream is cut", () => {
  const lengths = fc.array(fc.constantFrom(0, 1, 4, 300, 40_000), { maxLength: 8 });
  const cuts = fc.array(fc.constantFrom(2, 3, 7, 16_384, 70_000), { maxLength: 30 });
  const property = fc.property(lengths, cuts, (sizes, pieces) => {
    const messages = sizes.map((size, index) => Buffer.alloc(size, `message ${index}`));
    const stream = Buffer.concat(messages.map((message) => framed(message)));
    const seen = [];
    const cutter = new MessageCutter(new MessageBuffers(), (message) => seen.push(message.toString()));
    let at = 0;
    for (const size of [...pieces, stream.length])
      cutter.write(Buffer.from(stream.subarray(at, (at += size))));
    expect(seen).toEqual(messages.map(String));
  });
  fc.assert(property, { seed: 5 });
});

test("a compressed or oversized message is refused from its prefix", () => {
  expect(() => new MessageCutter(new MessageBuffers(), jest.fn()).write(framed(Buffer.of(1), 1))).toThrow(
    /compressed/,
  );
  expect(() =>
    new MessageCutter(new MessageBuffers(), jest.fn()).write(Buffer.of(0, 255, 255, 255, 255)),
  ).toThrow(/too large/);
});
