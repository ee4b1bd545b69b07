import { datatype } from "../../datatypes";
import { NATIVE_TYPES } from "../../../../test/support/element-types";
import { runWorld, TINY } from "../../../../test/support/world";

const code = (name) => ({ name: "MpiError", code: name, message: expect.stringMatching(`^${name}: `) });

describe.each([{}, TINY])("with settings %j", (settings) => {
  const pair = (sender, receiver) =>
    runWorld({ size: 2, settings }, (world) => (world.rank === 0 ? sender : receiver)(world));

  test("every kind of data arrives as the kind that was sent", async () => {
    const arrays = NATIVE_TYPES.flatMap(({ Array: Type }) =>
      [0, 1, 37].map((length) =>
        Type.from({ length }, (_, index) => (Type.name.startsWith("Big") ? BigInt(index) : index)),
      ),
    );
    const values = [
      ...arrays,
      Buffer.from("bytes"),
      undefined,
      2n ** 80n,
      new Map([[1, { at: new Date(5) }]]),
    ];
    const [, got] = await pair(
      (world) => Promise.all(values.map((value) => world.send(value, { dest: 1 }))),
      (world) => Promise.all(values.map(async () => (await world.recv()).data)),
    );
    expect(got).toEqual(values);
    expect(got.map((value) => value?.constructor.name)).toEqual(
      values.map((value) => value?.constructor.name),
    );
  });

  test("a plain value is captured at the call, and needs no size at a receive posted before it", async () => {
    const [, got] = await pair(
      (world) => {
        const value = { text: "x".repeat(5000) };
        const sent = world.send(value, { dest: 1, tag: 9 });
        value.text = "changed";
        return sent;
      },
      (world) => world.recv(),
    );
    expect(got).toEqual({ data: { text: "x".repeat(5000) }, source: 0, tag: 9 });
  });

  test("`into` gives that array, or its filled prefix", async () => {
    await pair(
      (world) =>
        Promise.all([20, 7].map((length) => world.send(new Float64Array(length).fill(length), { dest: 1 }))),
      async (world) => {
        const into = new Float64Array(22).subarray(2);
        expect((await world.recv({ into })).data).toBe(into);
        const { data } = await world.recv({ into });
        expect([data.buffer === into.buffer, data.length]).toEqual([true, 7]);
        expect([...into]).toEqual([...Array(7).fill(7), ...Array(13).fill(20)]);
      },
    );
  });

  test("a column goes from one matrix into a row of another", async () => {
    const [, got] = await pair(
      (world) => {
        const matrix = Float64Array.from({ length: 36 }, (_, index) => index);
        return world.send(
          datatype.vector({ count: 6, blockLength: 1, stride: 6 }).over(matrix, { offset: 2 }),
          { dest: 1 },
        );
      },
      (world) =>
        world.recv({
          into: datatype.vector({ count: 3, blockLength: 2, stride: 3 }).over(new Float64Array(9)),
        }),
    );
    expect([...got.data]).toEqual([2, 8, 0, 14, 20, 0, 26, 32, 0]);
  });

  test("a message that does not fit is dropped with MPI's error, and the next one arrives", async () => {
    const sent = [new Int32Array(3), new Int32Array(99), new Float32Array(2), "text", Int32Array.of(5)];
    await pair(
      async (world) => {
        for (const data of sent) await world.send(data, { dest: 1 });
      },
      async (world) => {
        const into = Int32Array.of(-1, -1);
        for (const name of ["MPI_ERR_TRUNCATE", "MPI_ERR_TRUNCATE", "MPI_ERR_TYPE", "MPI_ERR_TYPE"]) {
          await expect(world.recv({ into })).rejects.toMatchObject(code(name));
        }
        await world.recv({ into });
        expect([...into]).toEqual([5, -1]);
      },
    );
  });

  test("sendrecv shifts round a ring, also in place", async () => {
    const results = await runWorld({ size: 5, settings }, async (world) => {
      const ring = { dest: (world.rank + 1) % 5, source: (world.rank + 4) % 5 };
      const data = new Int32Array(100).fill(world.rank);
      await world.sendrecv(data, { ...ring, into: data });
      return [new Set(data), await world.sendrecv(`from ${world.rank}`, { ...ring, sendTag: 4, recvTag: 4 })];
    });
    expect(results).toEqual(
      [4, 0, 1, 2, 3].map((source) => [new Set([source]), { data: `from ${source}`, source, tag: 4 }]),
    );
  });

  test("probe describes a message and leaves it; mprobe hides it from other receives", async () => {
    await pair(
      async (world) => {
        await world.send(new Int16Array(30).fill(1), { dest: 1, tag: 3 });
        await world.send("second", { dest: 1, tag: 3 });
      },
      async (world) => {
        const status = { source: 0, tag: 3, type: "Int16Array", count: 30 };
        expect(await world.probe()).toEqual(status);
        expect(await world.iprobe({ tag: 3 })).toEqual(status);
        expect(await world.improbe({ tag: 4 })).toBeUndefined();
        const message = await world.improbe({ source: 0 });
        expect(message).toMatchObject(status);
        expect(await world.iprobe({ tag: 4 })).toBeUndefined();
        const other = world.recv();
        expect((await message.recv({ into: new Int16Array(message.count) })).data).toEqual(
          new Int16Array(30).fill(1),
        );
        expect((await other).data).toBe("second");
        await expect(message.recv()).rejects.toMatchObject(code("MPI_ERR_REQUEST"));
      },
    );
  });

  test("leaving a loop over messages loses none", async () => {
    const [, got] = await pair(
      (world) => Promise.all([0, 1, 2, 3].map((value) => world.send(value, { dest: 1 }))),
      async (world) => {
        const values = [];
        for await (const { data } of world.messages({ source: 0 })) if (values.push(data) === 3) break;
        return [...values, (await world.recv()).data];
      },
    );
    expect(got).toEqual([0, 1, 2, 3]);
  });

  test("persistent requests read their arrays at each start", async () => {
    const results = await runWorld({ size: 2, settings }, async (world) => {
      const [data, into] = [new Int32Array(20), new Int32Array(20)];
      const peer = 1 - world.rank;
      const requests = [
        world.recvInit({ source: peer, into }),
        world[peer ? "sendInit" : "ssendInit"](data, { dest: peer }),
      ];
      const seen = [];
      for (const round of [1, 2, 3]) {
        data.fill(10 * round + world.rank);
        const started = world.startAll(requests);
        await expect(requests[0].start()).rejects.toMatchObject(code("MPI_ERR_REQUEST"));
        seen.push((await started)[0].data[19]);
      }
      return seen;
    });
    expect(results).toEqual([
      [11, 21, 31],
      [10, 20, 30],
    ]);
  });
});

test("calls with the null peer complete at once and move nothing", async () => {
  await runWorld({ size: 1 }, async (world) => {
    const into = Int8Array.of(7);
    const nobody = { data: undefined, source: null, tag: undefined };
    await world.ssend(1, { dest: null });
    expect(await world.recv({ source: null, into })).toEqual(nobody);
    expect(await world.sendrecv(1, { dest: null, source: null, into })).toEqual(nobody);
    expect(await world.probe({ source: null })).toMatchObject({ source: null, count: 0 });
    expect(into[0]).toBe(7);
  });
});

test.each([
  ["MPI_ERR_RANK", (world) => world.send(1, { dest: 1 })],
  ["MPI_ERR_RANK", (world) => world.send(1, { dest: -1 })],
  ["MPI_ERR_RANK", (world) => world.send(1, { dest: "0" })],
  ["MPI_ERR_RANK", (world) => world.send(1)],
  ["MPI_ERR_RANK", (world) => world.recv({ source: 0.5 })],
  ["MPI_ERR_RANK", (world) => world.iprobe({ source: 3 })],
  ["MPI_ERR_RANK", (world) => world.sendrecv(1, { dest: 0, source: 9 })],
  ["MPI_ERR_TAG", (world) => world.send(1, { dest: 0, tag: -1 })],
  ["MPI_ERR_TAG", (world) => world.recv({ tag: 2 ** 31 })],
  ["MPI_ERR_TAG", (world) => world.sendrecv(1, { dest: 0, source: 0, recvTag: NaN })],
  ["MPI_ERR_TYPE", (world) => world.send({ run: Math.max }, { dest: 0 })],
  ["MPI_ERR_BUFFER", (world) => world.recv({ into: [] })],
  ["MPI_ERR_ARG", (world) => world.recv({ signal: new AbortController() })],
  ["MPI_ERR_ARG", (world) => world.recv(0)],
  ["MPI_ERR_ARG", async (world) => world.recvInit(0)],
  ["MPI_ERR_REQUEST", (world) => world.waitany([5])],
  ["MPI_ERR_REQUEST", (world) => world.startAll([Promise.resolve()])],
])("%s from %s, and the communicator stays usable", async (name, misuse) => {
  await runWorld({ size: 1 }, async (world) => {
    await expect(misuse(world)).rejects.toMatchObject(code(name));
    expect((await world.sendrecv("fine", { dest: 0, source: 0 })).data).toBe("fine");
  });
});

test("every receive into a view tells how many elements came, and its result may be spread into a reply", async () => {
  await runWorld({ size: 1 }, async (world) => {
    const into = datatype.vector({ count: 3, stride: 2 }).over(new Int32Array(5));
    for (const receive of [
      () => world.recv({ into }),
      () => world.recvInit({ into }).start(),
      () => world.sendrecv(0, { dest: null, into }),
      async () => (await world.mprobe()).recv({ into }),
    ]) {
      const [, message] = await Promise.all([world.send(Int32Array.of(7, 8), { dest: 0 }), receive()]);
      expect(message).toEqual({ data: Int32Array.of(7, 0, 8, 0, 0), source: 0, tag: 0, count: 2 });
      await world.send(0, { ...message, dest: null });
    }
    expect((await world.recv({ source: null, into })).count).toBe(0);
  });
});
