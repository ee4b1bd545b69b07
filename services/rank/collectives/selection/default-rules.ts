// These follow the algorithms' cost formulas. Where no rule holds, the family's general algorithm runs.
import type { Range, Rules } from "./rules";

const KiB = 2 ** 10;
const MiB = 2 ** 20;
const upTo = (most: number): Range => [0, most];
const from = (least: number): Range => [least, Infinity];

export const DEFAULT_RULES: Rules = {
  barrier: [{ algorithm: "hierarchical" }],
  bcast: [
    { algorithm: "hierarchical" },
    { algorithm: "pipelined-tree", ranks: from(5), bytes: from(2 * MiB) },
  ],
  reduce: [
    { algorithm: "hierarchical" },
    { algorithm: "reduce-scatter-gather", ranks: from(5), bytes: from(256 * KiB) },
  ],
  allreduce: [
    { algorithm: "rectangle-ring", ranks: upTo(64), bytes: from(4 * MiB) },
    { algorithm: "hierarchical" },
    { algorithm: "ring", ranks: upTo(32), bytes: from(MiB) },
    { algorithm: "rabenseifner", bytes: from(256 * KiB) },
    { algorithm: "recursive-doubling" },
  ],
  reduceScatter: [
    { algorithm: "ring", ranks: upTo(32), bytes: from(MiB) },
    { algorithm: "recursive-halving" },
  ],
  scan: [{ algorithm: "pipelined-chain", ranks: upTo(32), bytes: from(MiB) }],
  gather: [
    { algorithm: "linear", ranks: upTo(8) },
    { algorithm: "linear", bytes: from(16 * KiB) },
  ],
  scatter: [
    { algorithm: "linear", ranks: upTo(8) },
    { algorithm: "linear", bytes: from(16 * KiB) },
  ],
  allgather: [{ algorithm: "ring", bytes: from(128 * KiB) }],
  alltoall: [{ algorithm: "bruck", ranks: from(8), bytes: upTo(KiB) }],
};
