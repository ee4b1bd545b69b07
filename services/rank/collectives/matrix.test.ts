import {
  ARRAY_CASES,
  ARRAY_TYPES,
  eligible,
  LAYOUTS,
  ORDERED_CASES,
  PLACEMENTS,
  range,
  SHRUNK,
} from "../../../test/support/collectives";
import { runWorld } from "../../../test/support/world";
import { algorithmsOf, COLLECTIVES } from "./selection/registry";

const ROOTED = ["bcast", "reduce", "gather", "gatherv", "scatter", "scatterv"];
const WHOLE_ARRAY = ["bcast", "reduce", "allreduce", "scan", "exscan"];
/** The collectives that have an algorithm which reads the geometry. */
const LAYOUT_AWARE = ["bcast", "reduce", "allreduce", "reduceScatter", "allgather", "allgatherv"];

function repeatsOf(collective, size) {
  if (ROOTED.includes(collective) && size <= 9) return Math.max(size, PLACEMENTS.length);
  // These send the square of the size in messages, so on many ranks their placements take turns with the lengths.
  const costly = /^(allgather|alltoall|reduceScatter)/.test(collective);
  return costly && size > 5 ? 1 : PLACEMENTS.length;
}

const covered = new Set();

/**
 * Every algorithm meets every length and placement, and up to 9 ranks every root with every length. Element types
 * take turns, and above 9 ranks so do the roots.
 */
async function runMatrix(world, collectives) {
  let turn = world.size;
  for (const collective of collectives) {
    const rooted = ROOTED.includes(collective);
    const lengths = WHOLE_ARRAY.includes(collective) ? [0, 1, 5, 61] : [0, 1, 10];
    const repeats = repeatsOf(collective, world.size);
    for (const algorithm of eligible(world, collective)) {
      covered.add(`${collective} ${algorithm}`);
      let root = 0;
      for (const [index, length] of lengths.entries()) {
        for (const repeat of range(repeats)) {
          const Type = ARRAY_TYPES[++turn % ARRAY_TYPES.length];
          const placement = PLACEMENTS[(repeat + index + world.size) % PLACEMENTS.length];
          root = (root + 1) % world.size;
          for (const equal of WHOLE_ARRAY.includes(collective) ? [true] : [false, true]) {
            const what = `rank ${world.rank}: ${collective} by ${algorithm}, ${Type.name}(${length}), root ${root}, ${placement}, equal ${equal}`;
            await ARRAY_CASES[collective](world, { what, algorithm, Type, length, root, placement, equal });
            if (world.lastAlgorithm !== algorithm) throw new Error(`${what} ran by ${world.lastAlgorithm}`);
          }
        }
      }
    }
    if (!(collective in ORDERED_CASES)) continue;
    for (const algorithm of [undefined, ...eligible(world, collective, { op: () => "" })]) {
      for (const root of range(rooted ? world.size : 1)) {
        await ORDERED_CASES[collective](world, {
          what: `rank ${world.rank}: ordered ${collective} by ${algorithm}, root ${root}`,
          algorithm,
          root,
        });
      }
    }
  }
}

describe.each(Object.keys(LAYOUTS))("on the layout %s", (layout) => {
  const flat = layout === "one node";
  test.each(range(18).slice(flat ? 1 : 3))(
    "every algorithm agrees with the serial model on %i ranks",
    async (size) => {
      const settings = { ...SHRUNK, colours: 1 + (size % 3), treeRadix: 2 + (size % 4) };
      await runWorld({ size, seed: size + layout.length, nodes: LAYOUTS[layout](size), settings }, (world) =>
        runMatrix(world, flat ? Object.keys(ARRAY_CASES) : LAYOUT_AWARE),
      );
    },
  );
});

test.each([
  ["aaaaaa", "001122"],
  ["aaaaabbb", "00111001"],
  ["abababab", "00110011"],
])("so it does on nodes %s whose ranks share processes %s", async (nodes, processes) => {
  const options = { size: nodes.length, nodes: [...nodes], processes: [...processes], settings: SHRUNK };
  await runWorld(options, async (world) => {
    await world.barrier({ algorithm: "hierarchical" });
    await runMatrix(world, ["bcast", "reduce", "allreduce"]);
  });
});

test("the matrix has run every algorithm in the registry", () => {
  const all = COLLECTIVES.filter((name) => name !== "barrier").flatMap((collective) =>
    algorithmsOf(collective).map(({ name }) => `${collective} ${name}`),
  );
  expect([...covered].sort()).toEqual(all.sort());
});
