// Patterns that many programs need, built on a communicator's public calls.
export { blockOwner, blockRange, type BlockRange } from "./blocks";
export type { Mapped, MapProgress } from "./map-dealer";
export type { Mapper } from "./map-worker";
export { parallelMap, type ParallelMapOptions } from "./parallel-map";
export { type LineBatch, readLines, type ReadLinesOptions } from "./read-lines";
export { writeInOrder, type WriteInOrderOptions } from "./write-in-order";
