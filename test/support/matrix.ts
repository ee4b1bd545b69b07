// The correctness matrix of the collectives, for ranks of any kind.
import { ARRAY_CASES, ARRAY_TYPES, eligible, ORDERED_CASES, PLACEMENTS, range, SHRUNK } from "./collectives";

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

/** The numbers of ranks, and the collectives, that the matrix has on a layout. */
export const sizesOn = (layout) => range(18).slice(layout === "one node" ? 1 : 3);
export const collectivesOn = (layout) => (layout === "one node" ? Object.keys(ARRAY_CASES) : LAYOUT_AWARE);

/** `turn` varies the shapes of the trees. */
export const matrixSettings = (turn) => ({ ...SHRUNK, colours: 1 + (turn % 3), treeRadix: 2 + (turn % 4) });

/**
 * Every algorithm meets every length and placement, and up to 9 ranks every root with every length. Element types
 * take turns, and above 9 ranks so do the roots. `takes` is asked before each case, and must answer alike on all ranks.
 */
export async function runMatrix(world, collectives, takes: (collective, algorithm) => boolean = () => true) {
  let turn = world.size;
  for (const collective of collectives) {
    const rooted = ROOTED.includes(collective);
    const lengths = WHOLE_ARRAY.includes(collective) ? [0, 1, 5, 61] : [0, 1, 10];
    const repeats = repeatsOf(collective, world.size);
    for (const algorithm of eligible(world, collective)) {
      let root = 0;
      for (const [index, length] of lengths.entries()) {
        for (const repeat of range(repeats)) {
          const Type = ARRAY_TYPES[++turn % ARRAY_TYPES.length];
          const placement = PLACEMENTS[(repeat + index + world.size) % PLACEMENTS.length];
          root = (root + 1) % world.size;
          for (const equal of WHOLE_ARRAY.includes(collective) ? [true] : [false, true]) {
            if (!takes(collective, algorithm)) continue;
            const what = `rank ${world.rank} of ${world.size}: ${collective} by ${algorithm}, ${Type.name}(${length}), root ${root}, ${placement}, equal ${equal}`;
            await ARRAY_CASES[collective](world, { what, algorithm, Type, length, root, placement, equal });
            if (world.lastAlgorithm !== algorithm) throw new Error(`${what} ran by ${world.lastAlgorithm}`);
          }
        }
      }
    }
    if (!(collective in ORDERED_CASES)) continue;
    for (const algorithm of [undefined, ...eligible(world, collective, { op: () => "" })]) {
      for (const root of range(rooted ? world.size : 1)) {
        if (!takes(collective, algorithm)) continue;
        await ORDERED_CASES[collective](world, {
          what: `rank ${world.rank} of ${world.size}: ordered ${collective} by ${algorithm}, root ${root}`,
          algorithm,
          root,
        });
      }
    }
  }
}
