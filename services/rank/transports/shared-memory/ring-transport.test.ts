import { setImmediate as nextTurn } from "node:timers/promises";
import { collect, frameOf } from "../../../../test/support/transports";
import { FrameKind } from "../../ports/frames";
import { Arena, makeSeats } from "./arena";
import { RingTransport } from "./ring-transport";

const opened = [];
afterEach(() => opened.splice(0).forEach((transport) => transport.close()));

/** The first two seats, both in this thread. */
function pair(seats, generation = "first") {
  const arenas = seats.slice(0, 2).map((seat) => new Arena(seat));
  arenas.forEach((arena, rank) => arena.showPort(100 + rank));
  const members = arenas.map((_, rank) => ({ address: `host:${100 + rank}`, process: "process" }));
  const [sender, receiver] = arenas.map((arena, rank) => {
    const remote = { listen() {}, close() {} };
    const transport = new RingTransport(arena, { job: "job", generation, rank, members }, remote, 0);
    opened.push(transport);
    return transport;
  });
  collect(sender);
  return { sender, receiver, received: collect(receiver).frames };
}

test("a chunk of a shared array is read in place, departs only then, and can be recalled before", async () => {
  const { sender, receiver, received } = pair(makeSeats(2, "process"));
  const bytes = new Uint8Array(new SharedArrayBuffer(8), 2, 3);
  const [kept, recalled] = [1, 2].map((id) => frameOf(FrameKind.Data, { id, bytes }));
  const departure = { departed: jest.fn() };
  for (const frame of [kept, recalled]) sender.send(1, frame, departure);
  await Promise.resolve();
  expect(departure.departed).not.toHaveBeenCalled();
  bytes.fill(7);
  sender.recall(1, recalled);
  receiver.look();
  expect(received.map((frame) => frame.bytes && [...frame.bytes])).toEqual([[7, 7, 7], undefined]);
  while (departure.departed.mock.calls.length < 2) await nextTurn();
});

test("what an earlier run of the job left in a ring is dropped", () => {
  const seats = makeSeats(2, "process");
  pair(seats).sender.send(1, frameOf(FrameKind.Cts, { id: 1 }));
  opened.splice(0).forEach((transport) => transport.close());
  const { sender, receiver, received } = pair(seats, "second");
  sender.send(1, frameOf(FrameKind.Cts, { id: 2 }));
  receiver.look();
  expect(received.map(({ id }) => id)).toEqual([2]);
});

test("an array that is collected after its run of the job has ended leaves the next run's ring alone", () => {
  const callbacks = [];
  const registry = jest.spyOn(globalThis, "FinalizationRegistry").mockImplementation((callback) => ({
    register: (_target, held) => callbacks.push(() => callback(held)),
  }));
  const seats = makeSeats(2, "process");
  const bytes = new Uint8Array(new SharedArrayBuffer(8));
  pair(seats).sender.send(1, frameOf(FrameKind.Data, { id: 1, bytes }));
  registry.mockRestore();
  opened.splice(0).forEach((transport) => transport.close());
  const { sender, receiver, received } = pair(seats, "second");
  for (const id of [2, 3]) sender.send(1, frameOf(FrameKind.Cts, { id }));
  callbacks[0]();
  receiver.look();
  expect(received.map(({ id }) => id)).toEqual([2, 3]);
});

test("a collective's frame that waits half written arrives whole, whatever signatures pass meanwhile", () => {
  const { sender, receiver, received } = pair(makeSeats(2, "process"));
  const signatureOf = (count) => ({
    kind: "bcast",
    label: "",
    op: "",
    root: 0,
    type: 2,
    count,
    algorithm: "",
  });
  const bytes = Buffer.alloc(3 * 2 ** 20, "rankwire!");
  sender.send(1, frameOf(FrameKind.Eager, { signature: signatureOf(1000), bytes }));
  for (let count = 0; count < 100; count++)
    receiver.send(0, frameOf(FrameKind.Eager, { signature: signatureOf(count) }));
  for (let look = 0; look < 20; look++) for (const transport of [sender, receiver]) transport.look();
  expect(received).toHaveLength(1);
  expect([received[0].signature, bytes.equals(received[0].bytes)]).toEqual([signatureOf(1000), true]);
});

test.each([2, 9, 64, 256])("%i ranks take about 8 MiB of rings each at most", (count) => {
  expect(makeSeats(count, "process")[0].memory.byteLength / count).toBeLessThanOrEqual(8 * 2 ** 20 + 64);
});
