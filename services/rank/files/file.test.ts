import { promises, readFileSync } from "node:fs";
import { join } from "node:path";
import { datatype } from "../datatypes";
import { seededRandom } from "../../../lib/random";
import { byDepth } from "../../../test/support/depth";
import { scratchFolder } from "../../../test/support/launch";
import { runWorld } from "../../../test/support/world";
import { STRIPE_BYTES } from "./stripe";

const newPath = (contents?) => join(scratchFolder(contents === undefined ? {} : { f: contents }), "f");
const range = (length) => [...Array(length).keys()];
const bytesOf = (array) => Buffer.from(array.buffer, array.byteOffset, array.byteLength);

async function spyOnHandles(method) {
  const handle = await promises.open(__filename);
  await handle.close();
  return jest.spyOn(Object.getPrototypeOf(handle), method);
}
afterEach(() => jest.restoreAllMocks());

test("ranks write and read at byte offsets, and a read stops at the end", async () => {
  const path = newPath();
  await runWorld({ size: 3 }, async (world) => {
    const file = await world.openFile(path, { create: true });
    void file.writeAt(Int16Array.of(world.rank, -1), { offset: 4 * world.rank });
    await file.sync();
    expect(await file.size()).toBe(12);
    expect(await file.readAt({ offset: 4, count: 2 })).toEqual({ data: Uint8Array.of(1, 0), count: 2 });
    expect(await file.readAtAll({ offset: 6, into: new Int32Array(5) })).toEqual({
      data: Int32Array.of(0x2ffff),
      count: 1,
    });
    const shorts = file.view({ type: Int16Array, displacement: 2 });
    expect((await shorts.readAt({ offset: 1 })).data).toEqual(Int16Array.of(1, -1, 2, -1));
    expect((await shorts.readAtAll({ offset: 99 })).count).toBe(0);
    const into = datatype.vector({ count: 3, stride: 2 }).over(new Int16Array(5).fill(7));
    expect(await shorts.readAt({ offset: 3, into })).toEqual({
      data: Int16Array.of(2, 7, -1, 7, 7),
      count: 2,
    });
    await file.setSize(5);
    await file.close();
  });
  expect([...readFileSync(path)]).toEqual([0, 0, 255, 255, 1]);
});

// Each element of a tile belongs to a random rank or to none. The tiles cross stripes, at odd displacements.
test.each(range(byDepth({ quick: 6, full: 40 })))(
  "random views equal a serial model, with seed %d",
  async (seed) => {
    const random = seededRandom(seed);
    const below = (limit) => Math.floor(random() * limit);
    const size = 1 + (seed % 5);
    const type = [Uint8Array, Int16Array, Float64Array][seed % 3];
    const unit = type.BYTES_PER_ELEMENT;
    const displacement = STRIPE_BYTES - below(300);
    const owners = range(60).map(() => below(size + (seed % 2)));
    const extent = seed % 4 < 2 ? 60 : Math.floor((0.7 * STRIPE_BYTES) / unit);
    const before = Buffer.alloc(displacement + 5 * extent * unit, 0xee);
    const expected = Buffer.from(before);
    const parts = range(size).map((rank) => {
      const displs = range(60).filter((place) => owners[place] === rank);
      const offset = below(displs.length);
      const data = type.from(range(below(4 * displs.length)), () => below(200));
      data.forEach((_, index) => {
        const [copy, place] = [
          Math.floor((offset + index) / displs.length),
          (offset + index) % displs.length,
        ];
        bytesOf(data.subarray(index, index + 1)).copy(
          expected,
          displacement + (copy * extent + displs[place]) * unit,
        );
      });
      return { offset, data, tile: datatype.resized({ of: datatype.indexed({ displs }), extent }) };
    });
    for (const suffix of ["", "All"]) {
      const path = newPath(before);
      await runWorld(
        { size, seed, settings: { eagerBytes: 16, bufferedBytes: 48, chunkBytes: 24 } },
        async (world) => {
          const { offset, data, tile } = parts[world.rank];
          await using file = await world.openFile(path, { write: true });
          const view = file.view({ type, displacement, datatype: tile });
          await view[`writeAt${suffix}`](data, { offset });
          expect(await view[`readAt${suffix}`]({ offset, count: data.length })).toEqual({
            data,
            count: data.length,
          });
        },
      );
      expect(readFileSync(path).equals(expected)).toBe(true);
    }
  },
);

test("interleaved elements become one write for each stripe, beyond 4 GiB too", async () => {
  const path = newPath();
  const length = STRIPE_BYTES / 4;
  const displacement = 2 ** 33;
  const write = await spyOnHandles("write");
  await runWorld({ size: 3 }, async (world) => {
    await using file = await world.openFile(path, { create: true });
    const own = new Int32Array(length).map((_, index) => 3 * index + world.rank);
    const everyThird = datatype.resized({ extent: 3 });
    const view = file.view({
      type: Int32Array,
      displacement: displacement + 4 * world.rank,
      datatype: everyThird,
    });
    await view.writeAtAll(own);
    const { data } = await file.view({ type: Int32Array, displacement }).readAtAll();
    expect([data.length, data.every((value, index) => value === index)]).toEqual([3 * length, true]);
    expect(bytesOf((await view.readAtAll()).data).equals(bytesOf(own))).toBe(true);
  });
  expect(write.mock.calls.map(([, , bytes]) => bytes)).toEqual(Array(3).fill(STRIPE_BYTES));
});

test.each([
  ["one host", [0, 0, 0]],
  ["three hosts", [0, 1, 2]],
])("bands of unequal lengths are written and read on %s", async (_, nodes) => {
  const path = newPath();
  const ends = [0, 1.3 * STRIPE_BYTES, 1.3 * STRIPE_BYTES, 4.1 * STRIPE_BYTES].map(Math.floor);
  const whole = Buffer.alloc(ends[3], "seven b");
  await runWorld({ size: 3, nodes }, async (world) => {
    await using file = await world.openFile(path, { create: true });
    await file.writeAtAll(whole.subarray(ends[world.rank], ends[world.rank + 1]), {
      offset: ends[world.rank],
    });
    const { data } = await file.readAtAll({ offset: world.rank });
    expect(whole.subarray(world.rank).equals(data)).toBe(true);
  });
  expect(readFileSync(path).equals(whole)).toBe(true);
});

test("an independent call does not wait behind a collective that other ranks have yet to make", async () => {
  const path = newPath("abc");
  await runWorld({ size: 2 }, async (world) => {
    await using file = await world.openFile(path);
    if (world.rank === 1) await world.recv();
    const all = file.readAtAll();
    if (world.rank === 0) await world.send(await file.size(), { dest: 1 });
    expect((await all).count).toBe(3);
  });
});

test("a refusal to open has MPI's class on every rank, and the communicator goes on", async () => {
  const path = newPath("kept");
  await runWorld({ size: 2 }, async (world) => {
    for (const [name, options, message] of [
      [`${path}2`, {}, /^MPI_ERR_NO_SUCH_FILE: openFile failed on rank 0/],
      [path, { create: true, exclusive: true }, /^MPI_ERR_FILE_EXISTS/],
      [path, { exclusive: true }, /^MPI_ERR_AMODE/],
      [path, { write: world.rank === 1 }, /^MPI_ERR_NOT_SAME: ranks 0 and 1 disagree on the file to open/],
      [join(path, ".."), {}, /^MPI_ERR_BAD_FILE.*not a regular file/],
      [world.rank === 1 ? 7 : path, {}, /^MPI_ERR_ARG: openFile failed on rank 1/],
      [path, { mode: "w" }, /^MPI_ERR_ARG.*"mode" is not an option/],
    ])
      await expect(world.openFile(name, options)).rejects.toThrow(message);
    await world.barrier();
  });
  expect(readFileSync(path, "utf8")).toBe("kept");
});

test("misuse of an open file is refused, and one rank's mistake fails a collective on all", async () => {
  const path = newPath("kept");
  await runWorld({ size: 2 }, async (world) => {
    const readOnly = await world.openFile(path);
    await expect(readOnly.writeAt(Uint8Array.of(1))).rejects.toThrow(/^MPI_ERR_READ_ONLY/);
    await expect(readOnly.setSize(0)).rejects.toThrow(/^MPI_ERR_READ_ONLY/);
    await readOnly.close();
    await expect(readOnly.readAt()).rejects.toThrow(/^MPI_ERR_FILE: .* has been closed/);
    await expect(readOnly.close()).rejects.toThrow(/^MPI_ERR_FILE/);

    await using file = await world.openFile(path, { write: true });
    const doubles = file.view({ type: Float64Array });
    await expect(
      doubles.writeAtAll(world.rank === 1 ? new Float32Array(1) : new Float64Array(1)),
    ).rejects.toThrow(/^MPI_ERR_TYPE: writeAtAll failed on rank 1/);
    await expect(file.readAtAll({ offset: -world.rank })).rejects.toThrow(/^MPI_ERR_ARG.*rank 1/);
    await expect(file.setSize(world.rank)).rejects.toThrow(/^MPI_ERR_NOT_SAME/);
    await expect(file.writeAt("text")).rejects.toThrow(/^MPI_ERR_BUFFER/);
    await expect(doubles.writeAt(new Float64Array(1), { offset: 2 ** 50 })).rejects.toThrow("2^52");
    await expect(file.readAt({ count: 2, into: new Uint8Array(1) })).rejects.toThrow(/^MPI_ERR_TRUNCATE/);
    for (const falling of [datatype.indexed({ displs: [1, 0] }), datatype.resized({ extent: 0 })])
      expect(() => file.view({ type: Uint8Array, datatype: falling })).toThrow(/^MPI_ERR_TYPE.*rising/);
    await file.sync();
  });
  expect(readFileSync(path, "utf8")).toBe("kept");
});

test.each([
  ["write", "ENOSPC", "MPI_ERR_NO_SPACE"],
  ["read", "EIO", "MPI_ERR_IO"],
])(
  "a %s that fails with %s at one aggregator fails the call on all ranks",
  async (method, code, mpiClass) => {
    const path = newPath(Buffer.alloc(3 * STRIPE_BYTES));
    (await spyOnHandles(method)).mockRejectedValueOnce(Object.assign(new Error(code), { code }));
    const failures = await runWorld({ size: 2 }, async (world) => {
      await using file = await world.openFile(path, { write: true });
      const halves = datatype.resized({ of: datatype.contiguous({ count: 4096 }), extent: 8192 });
      const view = file.view({ type: Uint8Array, displacement: 4096 * world.rank, datatype: halves });
      const call = () =>
        method === "read" ? view.readAtAll() : view.writeAtAll(new Uint8Array(1.5 * STRIPE_BYTES));
      const failure = await call().catch((error) => error.message);
      await call();
      return failure;
    });
    expect(failures).toEqual([expect.stringMatching(`^${mpiClass}: `), failures[0]]);
  },
);

test("a signal ends a collective on all ranks, and no descriptor outlives its file or its job", async () => {
  const path = newPath("abc");
  const opened = await spyOnHandles("stat");
  await runWorld({ size: 2 }, async (world) => {
    await world.openFile(path);
    const file = await world.openFile(path);
    const signal = world.rank === 0 ? AbortSignal.abort(new Error("enough")) : undefined;
    await world.barrier();
    await expect(file.readAtAll({ signal })).rejects.toThrow("enough");
    await expect(file.close()).rejects.toThrow(/^MPI_ERR_REVOKED/);
    await world.barrier();
  });
  expect([...new Set(opened.mock.contexts)].map(({ fd }) => fd)).toEqual([-1, -1, -1, -1]);
});
