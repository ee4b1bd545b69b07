import { datatype } from "../../datatypes";
import { runWorld, TINY } from "../../../../test/support/world";

const codeOf = (request) => request.then(String, (error) => error.code);
const counting = (length) => Int32Array.from({ length }, (_, index) => index + 1);

// With TINY, these lengths are eager, buffered and rendezvous.
describe.each([2, 10, 100])("a matched message of %i elements", (length) => {
  const world2 = { size: 2, settings: TINY };

  test("is received after its communicator is freed, also by a probe that was pending", async () => {
    const [, got] = await runWorld(world2, async (world) => {
      const copy = await world.dup();
      if (world.rank === 0) {
        await world.barrier();
        return Promise.all([0, 1].map((tag) => copy.send(counting(length), { dest: 1, tag })));
      }
      const probes = [copy.mprobe({ tag: 0 }), copy.mprobe({ tag: 1 })];
      copy.free();
      await world.barrier();
      const messages = await Promise.all(probes);
      return Promise.all(messages.map(async (message) => [...(await message.recv()).data]));
    });
    expect(got).toEqual([[...counting(length)], [...counting(length)]]);
  });

  test("outlasts every `into` that it does not fit, and is received once", async () => {
    await runWorld(world2, async (world) => {
      if (world.rank === 0) return world.send(counting(length), { dest: 1, tag: 4 });
      const message = await world.mprobe();
      const short = new Int32Array(length - 1);
      expect(await codeOf(message.recv({ into: [] }))).toBe("MPI_ERR_BUFFER");
      expect(await codeOf(message.recv({ into: short }))).toBe("MPI_ERR_TRUNCATE");
      expect(await codeOf(message.recv({ into: new Float32Array(length) }))).toBe("MPI_ERR_TYPE");
      expect(short.some(Boolean)).toBe(false);
      const into = datatype
        .vector({ count: length, stride: -1 })
        .over(new Int32Array(length), { offset: length - 1 });
      const { data, source, tag } = await message.recv({ into });
      expect([[...data], source, tag]).toEqual([[...counting(length).reverse()], 0, 4]);
      expect(await codeOf(message.recv())).toBe("MPI_ERR_REQUEST");
    });
  });

  test("lets its sender end although it is given up after a misfit", async () => {
    const results = await runWorld(world2, async (world) => {
      if (world.rank === 0) return world.ssend(counting(length), { dest: 1 }).then(() => "sent");
      return codeOf((await world.mprobe()).recv({ into: new Int32Array(1) }));
    });
    expect(results).toEqual(["sent", "MPI_ERR_TRUNCATE"]);
  });
});

test("a plain value is received after an `into` was tried, and after the probe's signal has aborted", async () => {
  await runWorld({ size: 1 }, async (world) => {
    const controller = new AbortController();
    await world.send({ a: 1 }, { dest: 0 });
    const message = await world.mprobe({ signal: controller.signal });
    controller.abort();
    expect(await codeOf(message.recv({ into: new Uint8Array(99) }))).toBe("MPI_ERR_TYPE");
    expect((await message.recv()).data).toEqual({ a: 1 });
  });
});

test("after a revoke, a message whose data has come is received, and one whose data has not fails", async () => {
  const results = await runWorld({ size: 2, settings: TINY }, async (world) => {
    const copy = await world.dup();
    if (world.rank === 0) {
      await copy.send(counting(2), { dest: 1 });
      return codeOf(copy.send(counting(100), { dest: 1 }));
    }
    const [small, large] = [await copy.mprobe(), await copy.mprobe()];
    copy.revoke();
    return [[...(await small.recv()).data], await codeOf(large.recv())];
  });
  expect(results).toEqual(["MPI_ERR_REVOKED", [[1, 2], "MPI_ERR_REVOKED"]]);
});
