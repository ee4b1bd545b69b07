// Patterns that many programs need, built on a communicator's public calls.
export { blockOwner, blockRange, type BlockRange } from "./blocks";
export {
  type Mapped,
  type Mapper,
  type MapProgress,
  parallelMap,
  type ParallelMapOptions,
} from "./parallel-map";
export { type LineBatch, readLines, type ReadLinesOptions } from "./read-lines";
export { shuffle, type ShuffleKey, type ShuffleOptions } from "./shuffle";
export { writeInOrder, type WriteInOrderOptions } from "./write-in-order";
