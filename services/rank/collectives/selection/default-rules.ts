// The rules for two ranks and for crowded hosts come from `rankwire tune`, and the rest from cost formulas and simulation.
// Where no rule holds, the family's general algorithm runs. The gates switch the hierarchy off where there is none.
import type { Range, Rule, Rules } from "./rules";

const KiB = 2 ** 10;
const MiB = 2 ** 20;
const upTo = (most: number): Range => [0, most];
const from = (least: number): Range => [least, Infinity];

/** Between the powers of two, where recursive halving first has to move whole arrays. */
const UNEVEN_RANKS: readonly Range[] = [
  [3, 3],
  [5, 7],
  [9, 15],
  [17, 31],
];

const LINEAR: readonly Rule[] = [
  { algorithm: "linear", ranks: upTo(8) },
  { algorithm: "linear", bytes: from(16 * KiB) },
];

export const DEFAULT_RULES: Rules = {
  barrier: [{ algorithm: "hierarchical" }],
  bcast: [
    { algorithm: "hierarchical" },
    { algorithm: "tree", ranks: from(3), bytes: upTo(16 * KiB) },
    { algorithm: "scatter-allgather", ranks: [3, 16], bytes: from(512 * KiB) },
    { algorithm: "pipelined-tree", ranks: from(17), bytes: from(2 * MiB) },
  ],
  reduce: [
    { algorithm: "rectangle-ring", ranks: upTo(64), nodes: from(4), bytes: from(4 * MiB) },
    { algorithm: "hierarchical" },
    { algorithm: "tree", ranks: [3, 4], bytes: upTo(128 * KiB) },
    { algorithm: "tree", ranks: from(5), bytes: upTo(8 * KiB) },
    { algorithm: "pipelined-tree", ranks: [3, 4], bytes: from(512 * KiB) },
    { algorithm: "reduce-scatter-gather", ranks: from(5), bytes: from(256 * KiB) },
  ],
  allreduce: [
    // Two leaders put the array on their links once, and a ring does so nearly twice.
    { algorithm: "rectangle-ring", ranks: upTo(64), nodes: from(3), bytes: from(4 * MiB) },
    { algorithm: "hierarchical" },
    ...UNEVEN_RANKS.map((ranks) => ({ algorithm: "ring", ranks, bytes: from(MiB) })),
    { algorithm: "rabenseifner", ranks: from(3), bytes: from(128 * KiB) },
    { algorithm: "rabenseifner", bytes: from(256 * KiB) },
    { algorithm: "recursive-doubling" },
  ],
  reduceScatter: [
    { algorithm: "ring", ranks: upTo(2) },
    { algorithm: "ring", ranks: upTo(32), bytes: from(MiB) },
    { algorithm: "recursive-halving" },
  ],
  scan: [
    { algorithm: "pipelined-chain", ranks: upTo(2), bytes: from(64 * KiB) },
    { algorithm: "pipelined-chain", ranks: [3, 4], bytes: from(16 * KiB) },
    { algorithm: "pipelined-chain", ranks: [5, 32], bytes: from(2 * MiB) },
  ],
  gather: LINEAR,
  scatter: LINEAR,
  allgather: [
    { algorithm: "ring", ranks: upTo(2) },
    { algorithm: "ring", ranks: upTo(64), bytes: from(128 * KiB) },
  ],
  alltoall: [{ algorithm: "bruck", ranks: from(8), bytes: upTo(KiB) }],
};

/** These come first where ranks take turns on the cores. The total of messages then counts, not the longest path. */
export const CROWDED_RULES: Rules = {
  bcast: [
    { algorithm: "hierarchical" },
    { algorithm: "tree", ranks: [3, 3] },
    { algorithm: "tree", ranks: [4, 4], bytes: upTo(2 * MiB) },
    { algorithm: "binomial", ranks: from(5), bytes: [32 * KiB, 2 * MiB] },
  ],
  reduce: [
    { algorithm: "hierarchical" },
    { algorithm: "pipelined-tree", ranks: [4, 4], bytes: [256 * KiB, 512 * KiB] },
    { algorithm: "binomial", ranks: from(5), bytes: from(512 * KiB) },
    { algorithm: "tree" },
  ],
  allreduce: [
    { algorithm: "hierarchical" },
    { algorithm: "tree", ranks: [3, 3] },
    { algorithm: "binomial", ranks: [4, 4], bytes: [32 * KiB, 2 * MiB] },
    { algorithm: "binomial", ranks: from(5), bytes: upTo(2 * MiB) },
  ],
};
