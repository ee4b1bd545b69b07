import fc from "fast-check";
import { runWorld, TINY } from "../../../../test/support/world";

const graphs = fc.integer({ min: 1, max: 7 }).chain((size) => {
  const rank = fc.nat(size - 1);
  const edge = fc.record({ source: rank, dest: rank, weight: fc.nat(3), giver: rank });
  return fc.tuple(fc.constant(size), fc.array(edge, { maxLength: 20, size: "max" }));
});

/** `edges` are in the order of the blocks. Each edge carries its own index. */
async function checkAgainst(graph, edges) {
  const numbered = edges.map((edge, index) => ({ ...edge, index }));
  const incoming = numbered.filter(({ dest }) => dest === graph.rank);
  const outgoing = numbered.filter(({ source }) => source === graph.rank);
  const column = (list, key) => list.map((edge) => edge[key]);
  expect(graph).toMatchObject({
    sources: column(incoming, "source"),
    sourceWeights: column(incoming, "weight"),
    destinations: column(outgoing, "dest"),
    destinationWeights: column(outgoing, "weight"),
  });
  const flatten = (list) => Int32Array.from(list.flatMap(({ index }) => Array(index).fill(index)));
  const results = await Promise.all([
    graph.neighborAllgather(graph.rank),
    graph.neighborAlltoall(column(outgoing, "index")),
    graph.neighborAlltoallv(flatten(outgoing), { counts: column(outgoing, "index") }),
  ]);
  expect(results).toEqual([
    column(incoming, "source"),
    column(incoming, "index"),
    { data: flatten(incoming), counts: column(incoming, "index") },
  ]);
}

test("both constructors build any graph, with loops, repeated edges and lone ranks", async () => {
  const holds = async ([size, edges]) => {
    await runWorld({ size, seed: edges.length, settings: TINY }, async (world) => {
      const incoming = edges.filter(({ dest }) => dest === world.rank);
      const outgoing = edges.filter(({ source }) => source === world.rank);
      const adjacent = await world.createDistGraphAdjacent({
        sources: incoming.map(({ source }) => source),
        sourceWeights: incoming.map(({ weight }) => weight),
        destinations: outgoing.map(({ dest }) => dest),
        destinationWeights: outgoing.map(({ weight }) => weight),
      });
      await checkAgainst(await adjacent.dup(), edges);
      const general = await world.createDistGraph({
        edges: edges.filter(({ giver }) => giver === world.rank),
      });
      await checkAgainst(
        general,
        edges.toSorted((a, b) => a.source - b.source || a.dest - b.dest || a.weight - b.weight),
      );
    });
  };
  await fc.assert(fc.asyncProperty(graphs, holds), { seed: 1, numRuns: 25 });
});

test.each([
  [
    { sources: [] },
    "rank 2 has rank 0 among its sources 0 times, but rank 0 has rank 2 among its destinations once",
  ],
  [{ sources: [0, 1] }, "rank 2 has rank 1 among its sources once"],
  [{ sources: [0], sourceWeights: [5] }, "weighs 1 at its source, but 5 at its destination"],
])("an edge that its ends give differently fails on every rank: %j", async (own, detail) => {
  await runWorld({ size: 3 }, async (world) => {
    const options = { sources: [], destinations: world.rank === 0 ? [2] : [], ...(world.rank === 2 && own) };
    await expect(world.createDistGraphAdjacent(options)).rejects.toThrow(
      RegExp(`^MPI_ERR_NOT_SAME.*${detail}`),
    );
    await world.barrier();
  });
});
