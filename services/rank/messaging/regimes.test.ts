import { runWorld, TINY } from "../../../test/support/world";
import { FrameKind } from "../ports/frames";

const turns = async (count) => {
  for (let turn = 0; turn < count; turn++) await new Promise((resolve) => setImmediate(resolve));
};

/** Sends one message to a receiver that is late, and tells how it went. */
async function sendToLateReceiver(mode, length, settings = TINY, layout = {}) {
  const kinds = [];
  let receiving = false;
  const onFrame = (from, _to, { kind }) => from === 0 && kinds.push(kind);
  const [waited, received] = await runWorld({ size: 2, settings, onFrame, ...layout }, async (world) => {
    if (world.rank === 0) {
      const data = Uint8Array.from({ length }, (_, index) => index);
      await world[mode](data, { dest: 1 });
      data.fill(255);
      return receiving;
    }
    await turns(100);
    receiving = true;
    return (await world.recv()).data;
  });
  expect(received).toEqual(Uint8Array.from({ length }, (_, index) => index));
  return { waited, first: kinds[0], chunks: kinds.filter((kind) => kind === FrameKind.Data).length };
}

test.each([
  ["send", 0, { waited: false, first: FrameKind.Eager, chunks: 0 }],
  ["send", 16, { waited: false, first: FrameKind.Eager, chunks: 0 }],
  ["send", 17, { waited: false, first: FrameKind.Rts, chunks: 1 }],
  ["send", 24, { waited: false, first: FrameKind.Rts, chunks: 1 }],
  ["send", 49, { waited: true, first: FrameKind.Rts, chunks: 3 }],
  ["ssend", 0, { waited: true, first: FrameKind.Rts, chunks: 0 }],
  ["ssend", 8, { waited: true, first: FrameKind.Rts, chunks: 1 }],
  ["bsend", 8, { waited: false, first: FrameKind.Eager, chunks: 0 }],
  ["bsend", 240, { waited: false, first: FrameKind.Rts, chunks: 10 }],
])("%s of %i bytes, with thresholds of 16 and 48", async (mode, length, expected) => {
  expect(await sendToLateReceiver(mode, length)).toEqual(expected);
});

test.each([
  ["another process is buffered", 1, false],
  ["a rank of this process waits for its receive", 2, true],
])("a send of two chunks within the threshold to %s", async (_, ranksPerProcess, waited) => {
  const outcome = await sendToLateReceiver("send", 48, TINY, { ranksPerProcess });
  expect(outcome).toEqual({ waited, first: FrameKind.Rts, chunks: 2 });
});

test("a send that the buffer has no room for waits for its receive", async () => {
  expect(await sendToLateReceiver("send", 40, { ...TINY, sendBufferBytes: 0 })).toMatchObject({
    waited: true,
  });
});

test("bsend fails while the buffer is full, and works again once it has drained", async () => {
  await runWorld({ size: 2, settings: { ...TINY, sendBufferBytes: 4000 } }, async (world) => {
    if (world.rank === 1) {
      await world.recv({ tag: 1 });
      await world.recv({ tag: 0 });
      await world.send(null, { dest: 0 });
      return expect((await world.recv()).data).toHaveLength(2001);
    }
    await world.bsend(new Uint8Array(2000), { dest: 1 });
    await expect(world.bsend(new Uint8Array(2000), { dest: 1 })).rejects.toMatchObject({
      code: "MPI_ERR_BUFFER",
    });
    await world.send(null, { dest: 1, tag: 1 });
    await world.recv();
    await world.bsend(new Uint8Array(2001), { dest: 1 });
  });
});

test("each limit refuses at once, and names its setting", async () => {
  const settings = { maxMessageBytes: 100, maxPendingCalls: 3, maxCommunicators: 3 };
  await runWorld({ size: 1, settings }, async (world) => {
    await expect(world.send(new Uint8Array(101), { dest: 0 })).rejects.toThrow(
      /^MPI_ERR_COUNT.*MAX_MESSAGE_BYTES/,
    );
    const controller = new AbortController();
    for (let count = 0; count < 3; count++) void world.recv({ signal: controller.signal });
    await expect(world.recv()).rejects.toThrow(/^MPI_ERR_NO_MEM.*MAX_PENDING_CALLS/);
    controller.abort();
    const duplicateOften = async () => {
      for (let count = 0; count < 3; count++) await world.dup();
    };
    await expect(duplicateOften()).rejects.toThrow(/^MPI_ERR_NO_MEM.*MAX_COMMUNICATORS/);
  });
  await runWorld({ size: 1, settings: { maxPendingCollectives: 2 } }, async (world) => {
    const allowed = [world.dup(), world.dup()];
    await expect(world.dup()).rejects.toThrow(/^MPI_ERR_NO_MEM.*MAX_PENDING_COLLECTIVES/);
    await Promise.all(allowed);
  });
});
