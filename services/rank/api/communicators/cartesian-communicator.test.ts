import { datatype } from "../../datatypes";
import { runWorld, TINY } from "../../../../test/support/world";

test("layout, shifts, a column and a neighbour alltoall equal Open MPI 4.1.4's", async () => {
  const results = await runWorld({ size: 7 }, async (world) => {
    const grid = await (await world.createCart({ dims: [3, 2], periodic: [false, true] }))?.dup();
    if (!grid) return undefined;
    const { data } = await grid.neighborAlltoallv(
      Int32Array.from([0, 1, 2, 3], (block) => 10 * grid.rank + block),
      { counts: [1, 1, 1, 1], into: new Int32Array(4).fill(-1), displs: [0, 1, 2, 3] },
    );
    const column = await (await grid.sub([true, false])).allgather(world.rank);
    return [grid.coords, Object.values(grid.shift(0)), Object.values(grid.shift(1, -3)), column, [...data]];
  });
  // prettier-ignore
  expect(results).toEqual([
    [[0, 0], [null, 2], [1, 1], [0, 2, 4], [-1, 20, 13, 12]],
    [[0, 1], [null, 3], [0, 0], [1, 3, 5], [-1, 30, 3, 2]],
    [[1, 0], [0, 4], [3, 3], [0, 2, 4], [1, 40, 33, 32]],
    [[1, 1], [1, 5], [2, 2], [1, 3, 5], [11, 50, 23, 22]],
    [[2, 0], [2, null], [5, 5], [0, 2, 4], [21, -1, 53, 52]],
    [[2, 1], [3, null], [4, 4], [1, 3, 5], [31, -1, 43, 42]],
    undefined,
  ]);
});

test.each([[[1]], [[2]], [[1, 2]], [[2, 2, 1]], [[3, 2]]])(
  "on the periodic grid %j, sent block s lands in block s XOR 1",
  async (dims) => {
    await runWorld({ size: dims.reduce((a, b) => a * b), settings: TINY }, async (world) => {
      const grid = await world.createCart({ dims, periodic: true });
      const blockOf = (rank, slot) => new Int32Array(1 + 9 * slot).fill(10 * rank + slot);
      const sent = grid.neighbors.map((_, slot) => blockOf(grid.rank, slot));
      const expected = grid.neighbors.map((_, slot) => {
        const coords = [...grid.coords];
        coords[slot >> 1] += slot % 2 ? 1 : -1;
        return blockOf(grid.rankOf(coords), slot ^ 1);
      });
      const flat = (blocks) => ({
        data: Int32Array.from(blocks.flatMap((block) => [...block])),
        counts: blocks.map(({ length }) => length),
      });
      expect(await grid.neighborAlltoall(sent)).toEqual(expected);
      const { data, counts } = flat(sent);
      expect(await grid.neighborAlltoallv(data, { counts })).toEqual(flat(expected));
      expect(await grid.neighborAlltoallv(data, { counts, into: data })).toEqual(flat(expected));
    });
  },
);

test("an open edge gives undefined or an empty block, and shift suits sendrecv", async () => {
  const results = await runWorld({ size: 3 }, async (world) => {
    const line = await world.createCart({ dims: [3] });
    const { data, counts } = await line.neighborAllgatherv(new Uint8Array(line.rank + 1).fill(line.rank));
    const shifted = await line.sendrecv(line.rank, line.shift(0));
    return [await line.neighborAllgather({ from: line.rank }), [...data], counts, shifted.data];
  });
  expect(results).toEqual([
    [[undefined, { from: 1 }], [1, 1], [0, 2], undefined],
    [[{ from: 0 }, { from: 2 }], [0, 2, 2, 2], [1, 3], 0],
    [[{ from: 1 }, undefined], [1, 1], [2, 0], 1],
  ]);
});

test("one call with views fills the halo of a block", async () => {
  await runWorld({ size: 6, settings: TINY }, async (world) => {
    const grid = await world.createCart({ dims: [2, 3], periodic: [false, true] });
    // A 4 × 6 field in blocks of 2 × 2, each inside a frame of one cell.
    const field = (index) => {
      const [y, x] = [2 * grid.coords[0] + (index >> 2) - 1, 2 * grid.coords[1] + (index % 4) - 1];
      return y < 0 || y > 3 ? -1 : 10 * y + ((x + 6) % 6);
    };
    const cells = Float64Array.from({ length: 16 }, (_, at) => ([5, 6, 9, 10].includes(at) ? field(at) : -1));
    const column = datatype.vector({ count: 2, blockLength: 1, stride: 4 });
    const edges = (top, bottom, left, right) => [
      cells.subarray(top, top + 2),
      cells.subarray(bottom, bottom + 2),
      column.over(cells, { offset: left }),
      column.over(cells, { offset: right }),
    ];
    await grid.neighborAlltoall(edges(5, 9, 5, 6), { into: edges(1, 13, 4, 7) });
    expect(cells).toEqual(cells.map((_, at) => ([0, 3, 12, 15].includes(at) ? -1 : field(at))));
  });
});

test("sub keeps the order and periods of its dimensions, down to none", async () => {
  await runWorld({ size: 12 }, async (world) => {
    const grid = await world.createCart({ dims: [2, 3, 2], periodic: [true, false, false] });
    const [x, y, z] = grid.coords;
    expect([6 * x + 2 * y + z, grid.coordsOf(9)]).toEqual([world.rank, [1, 1, 1]]);
    const plane = await grid.sub([true, false, true]);
    expect(plane).toMatchObject({ dims: [2, 2], periodic: [true, false], coords: [x, z] });
    expect(await plane.allgather(world.rank)).toEqual([0, 1, 6, 7].map((rank) => rank + 2 * y));
    const point = await plane.sub([false, false]);
    expect([point.size, point.rankOf([]), await point.neighborAllgather(1)]).toEqual([1, 0, []]);
  });
});

test("disagreement and misuse leave the communicator usable", async () => {
  await runWorld({ size: 2 }, async (world) => {
    await expect(world.createCart({ dims: world.rank ? [1, 2] : [2, 1] })).rejects.toThrow(
      /MPI_ERR_NOT_SAME.*rank 0 gave 2 × 1, but rank 1 gave 1 × 2/,
    );
    await expect(world.createCart({ dims: [2], periodic: !world.rank })).rejects.toThrow("NOT_SAME");
    const line = await world.createCart({ dims: [2] });
    await expect(line.sub([!world.rank])).rejects.toThrow("MPI_ERR_NOT_SAME");
    await expect(line.sub([])).rejects.toThrow("MPI_ERR_DIMS");
    expect(() => line.rankOf([2])).toThrow("MPI_ERR_ARG");
    expect(() => line.coordsOf(2)).toThrow("MPI_ERR_RANK");
    expect(() => line.shift(1)).toThrow("MPI_ERR_DIMS");
    const pair = Int32Array.of(1, 2);
    const into = (make) => ({ into: [make(), make()] });
    await expect(line.neighborAlltoall([1])).rejects.toThrow("MPI_ERR_COUNT");
    await expect(line.neighborAlltoallv(pair, { counts: [2, 1] })).rejects.toThrow(/MPI_ERR_(COUNT|BUFFER)/);
    await expect(
      line.neighborAllgather(
        pair,
        into(() => [0, 0]),
      ),
    ).rejects.toThrow("MPI_ERR_BUFFER");
    await expect(
      line.neighborAllgather(
        pair,
        into(() => new Int32Array(1)),
      ),
    ).rejects.toThrow("TRUNCATE");
    await expect(
      line.neighborAllgather(
        pair,
        into(() => new Int8Array(8)),
      ),
    ).rejects.toThrow("MPI_ERR_TYPE");
    await expect(line.neighborAllgatherv(pair, { into: new Int32Array(1) })).rejects.toThrow("TRUNCATE");
    expect((await line.neighborAllgatherv(pair)).data).toEqual(pair);
  });
});
