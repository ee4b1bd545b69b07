// What the algorithms promise beyond their results: who talks to whom, how often, and when.
import { eligible, LAYOUTS, range, SHRUNK } from "../../../test/support/collectives";
import { runWorld } from "../../../test/support/world";
import { FrameKind } from "../ports/frames";

const SEVERAL_NODES = ["even", "uneven", "interleaved"];
const turns = async (count) => {
  for (let turn = 0; turn < count; turn++) await new Promise((resolve) => setImmediate(resolve));
};

/** Every message of a program, as [from, to]. */
async function messagesOf(options, program) {
  const messages = [];
  const onFrame = (from, to, { kind }) => {
    if (kind === FrameKind.Eager || kind === FrameKind.Rts) messages.push([from, to]);
  };
  await runWorld({ ...options, onFrame }, program);
  return messages;
}

const CALLS = {
  barrier: (world, { algorithm }) => world.barrier({ algorithm }),
  bcast: (world, options) => world.bcast(new Float64Array(40), options),
  reduce: (world, options) => world.reduce(new Float64Array(40), "sum", options),
  allreduce: (world, { algorithm }) => world.allreduce(new Float64Array(40), "sum", { algorithm }),
  reduceScatter: (world, { algorithm }) =>
    world.reduceScatter(new Float64Array(world.size), "sum", { algorithm }),
  scan: (world, { algorithm }) => world.scan(1, "sum", { algorithm }),
  exscan: (world, { algorithm }) => world.exscan(1, "sum", { algorithm }),
  gather: (world, options) => world.gather(1, options),
  scatter: (world, options) => world.scatter(range(world.size), options),
  allgather: (world, { algorithm }) => world.allgather(1, { algorithm }),
  alltoall: (world, { algorithm }) => world.alltoall(range(world.size), { algorithm }),
};

describe.each(Object.keys(LAYOUTS))("on the layout %s", (layout) => {
  test("no rank leaves a barrier before the last has entered, on 1 to 17 ranks", async () => {
    for (const size of range(18).slice(1)) {
      const entered = new Map();
      await runWorld({ size, seed: size, nodes: LAYOUTS[layout](size) }, async (world) => {
        for (const algorithm of eligible(world, "barrier")) {
          for (const late of range(size)) {
            const key = `${algorithm} ${late}`;
            if (world.rank === late) await turns(30);
            entered.set(key, (entered.get(key) ?? 0) + 1);
            await world.barrier({ algorithm });
            if (entered.get(key) !== size)
              throw new Error(`rank ${world.rank} of ${size} left early: ${key}`);
          }
        }
      });
      expect(entered.has(`hierarchical 0`)).toBe(![1, size].includes(new Set(LAYOUTS[layout](size)).size));
    }
  });

  test.each([4, 7, 12])(
    "floating-point sums have the same bits on all %i ranks, whatever the delays",
    async (size) => {
      const run = (seed) =>
        runWorld({ size, seed, nodes: LAYOUTS[layout](size), settings: SHRUNK }, async (world) => {
          const lone = [1e16, 1, -1e16, 1][world.rank % 4];
          const array = Float64Array.from(
            { length: 70 },
            (_, i) => [1e16, 1 + i / 7, -1e16, 1 / 3][(world.rank + i) % 4],
          );
          const shared = [];
          const own = [];
          for (const algorithm of [undefined, ...eligible(world, "allreduce")]) {
            shared.push(
              await world.allreduce(lone, "sum", { algorithm }),
              await world.allreduce(array, "sum", { algorithm }),
            );
          }
          for (const algorithm of eligible(world, "reduce"))
            own.push(await world.reduce(array, "sum", { root: 1, algorithm }));
          for (const algorithm of eligible(world, "scan"))
            own.push(await world.scan(array, "sum", { algorithm }));
          for (const algorithm of eligible(world, "reduceScatter"))
            own.push(await world.reduceScatter(array.subarray(0, 5 * size), "sum", { algorithm }));
          return { shared, own };
        });
      const first = await run(1);
      for (const { shared } of first) expect(shared).toEqual(first[0].shared);
      // The data does show the order of the additions.
      expect(new Set(first[0].shared.map(String)).size).toBeGreaterThan(2);
      expect(await run(2)).toEqual(first);
    },
  );
});

describe.each(SEVERAL_NODES)("hierarchical collectives on the layout %s", (layout) => {
  const size = 12;
  const nodes = LAYOUTS[layout](size);
  const isLeader = (rank) => nodes.indexOf(nodes[rank]) === rank;
  const HIERARCHICAL = ["barrier", "bcast", "reduce", "allreduce"];

  test.each(HIERARCHICAL)("%s crosses between nodes only through leaders, from any root", async (name) => {
    const messages = await messagesOf({ size, nodes, settings: SHRUNK }, async (world) => {
      for (const root of range(size)) await CALLS[name](world, { root, algorithm: "hierarchical" });
    });
    const crossings = messages.filter(([from, to]) => nodes[from] !== nodes[to]);
    expect(crossings.flat().filter((rank) => !isLeader(rank))).toEqual([]);
    if (name === "bcast" || name === "reduce")
      expect(crossings).toHaveLength(size * (new Set(nodes).size - 1));
    else expect(crossings.length).toBeGreaterThan(0);
  });

  test("the rectangle ring leaves each node by one link", async () => {
    const messages = await messagesOf({ size, nodes }, (world) =>
      CALLS.allreduce(world, { algorithm: "rectangle-ring" }),
    );
    expect(new Set(messages.filter(([from, to]) => nodes[from] !== nodes[to]).map(String)).size).toBe(
      new Set(nodes).size,
    );
  });

  test.each(HIERARCHICAL)("an error in any step of %s reaches every rank", async (name) => {
    const options = { root: 5, algorithm: "hierarchical" };
    const steps = (await messagesOf({ size, nodes }, (world) => CALLS[name](world, options))).length;
    for (const step of range(steps)) {
      // Ranks that had all they needed before the error came meet it in their next call.
      const codes = await runWorld(
        { size, nodes, onFrame: spoilMessage(step), onWarning: () => undefined },
        (world) =>
          CALLS[name](world, options)
            .then(() => world.barrier())
            .then(
              () => "none",
              ({ code }) => code,
            ),
      );
      expect(codes).toEqual(range(size).map(() => "MPI_ERR_NOT_SAME"));
    }
  });
});

/** Makes one message disagree with its call. */
function spoilMessage(index) {
  let seen = 0;
  return (from, to, frame) => {
    if (frame.signature && seen++ === index) frame.signature = { ...frame.signature, label: "spoilt" };
  };
}

test.each([
  ["barrier", "dissemination", 6],
  ["barrier", "tree", 5],
  ["bcast", "binomial", 6],
  ["bcast", "tree", 4],
  ["bcast", "pipelined-tree", 2],
  ["reduce", "binomial", 6],
  ["reduce", "tree", 4],
  ["reduce", "reduce-scatter-gather", 12],
  ["allreduce", "binomial", 6],
  ["allreduce", "recursive-doubling", 6],
  ["allreduce", "rabenseifner", 12],
  ["reduceScatter", "recursive-halving", 6],
  ["scan", "recursive-doubling", 6],
  ["exscan", "recursive-doubling", 7],
  ["gather", "binomial", 6],
  ["scatter", "binomial", 6],
  ["allgather", "bruck", 6],
  ["allgather", "recursive-doubling", 6],
  ["alltoall", "bruck", 6],
])("%s by %s on 64 ranks sends or receives at most %i messages a rank", async (name, algorithm, most) => {
  const messages = await messagesOf({ size: 64 }, (world) => CALLS[name](world, { root: 21, algorithm }));
  const busiest = (side) =>
    Math.max(...range(64).map((rank) => messages.filter((pair) => pair[side] === rank).length));
  expect(Math.max(busiest(0), busiest(1))).toBe(most);
});

test("pairwise alltoall keeps to its cap on transfers in flight, with staggered partners", async () => {
  const targets = range(9).map(() => []);
  const onFrame = (from, to, { signature }) => signature && targets[from].push(to);
  await runWorld({ size: 9, settings: { transfersInFlight: 3 }, onFrame }, async (world) => {
    if (world.rank === 0) {
      const call = CALLS.alltoall(world, { algorithm: "pairwise" });
      await turns(30);
      expect(targets[0]).toEqual([1, 2, 3]);
      return call;
    }
    await turns(60);
    return CALLS.alltoall(world, { algorithm: "pairwise" });
  });
  expect(targets[7]).toEqual([8, 0, 1, 2, 3, 4, 5, 6]);
});
