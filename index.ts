export { MpiError, type MpiErrorCode } from "./lib/errors";
export {
  datatype,
  type Datatype,
  type Distribution,
  isView,
  type Placement,
  type StructField,
  type View,
} from "./services/rank/datatypes";
export { launch, type Launched, type LaunchOptions } from "./job/caller/launch";
export type { JobOptions } from "./job/caller/options";
export { createPool, type Pool, type PoolOptions } from "./job/caller/pool";
export type { World } from "./job/embedding";
export { reduceLocal, type ReduceLocalOptions } from "./services/rank/api/collectives/reduce-local";
export { finalize, init, run } from "./job/run";
export type { Communicator } from "./services/rank/api/communicators/communicator";
export type { CartesianCommunicator } from "./services/rank/api/communicators/cartesian-communicator";
export type { GraphCommunicator } from "./services/rank/api/communicators/graph-communicator";
export type { Intercommunicator, MergeOptions } from "./services/rank/api/communicators/intercommunicator";
export type { Group, GroupComparison, RankRange } from "./services/rank/api/communicators/group";
export type { CommunicatorComparison } from "./services/rank/api/communicators/state";
export type {
  AdjacentGraphOptions,
  CartOptions,
  CreateGroupOptions,
  GraphEdge,
  GraphOptions,
  IntercommOptions,
  SplitOptions,
} from "./services/rank/api/communicators/constructor-options";
export { dimsCreate } from "./services/rank/api/communicators/dims";
export type {
  NeighborAllgathervOptions,
  NeighborAlltoallvOptions,
  NeighborOptions,
} from "./services/rank/api/communicators/topology-communicator";
export type { TwoGroupRoot } from "./services/rank/collectives/inter/inter-call";
export type { Completed, RequestList, Tested } from "./services/rank/api/requests/completions";
export type {
  Abortable,
  MatchedMessage,
  Peer,
  ProbeOptions,
  Received,
  RecvOptions,
  SendOptions,
  SendrecvOptions,
  Status,
} from "./services/rank/api/point-to-point/message-types";
export type { PersistentCollective, PersistentRequest } from "./services/rank/api/requests/persistent-request";
export type {
  FileData,
  FileView,
  FileViewOptions,
  OpenFileOptions,
  ParallelFile,
  ReadAtOptions,
  WriteAtOptions,
} from "./services/rank/api/files/file";
export {
  type ArrayBlock,
  type ArrayHeader,
  type BoxOptions,
  type Dtype,
  readArray,
  readArrayHeader,
  type ReadArrayOptions,
  writeArray,
  type WriteArrayOptions,
} from "./services/rank/api/files/array-files";
export type { SharedWindow } from "./services/rank/api/windows/shared-window";
export type { Window } from "./services/rank/api/windows/window";
export type {
  ElementOptions,
  EpochOptions,
  FenceOptions,
  GetAccumulateOptions,
  GetOptions,
  LockOptions,
  RestoreOptions,
  SaveOptions,
  TargetOptions,
  WindowOptions,
} from "./services/rank/api/windows/window-types";
export type {
  AlgorithmChoices,
  AlgorithmQuery,
  Arrived,
  Combiner,
  Reduced,
  Reducible,
} from "./services/rank/api/collectives/collective-types";
export type {
  AlltoallvOptions,
  AlltoallwOptions,
  BlockOptions,
  CollectiveOptions,
  Gathered,
  GathervOptions,
  IntoOptions,
  ReduceScatterOptions,
  ReductionOptions,
  Rooted,
  ScattervOptions,
} from "./services/rank/collectives/calls/options";
export type { Collective } from "./services/rank/collectives/selection/registry";
export type { AlgorithmExplanation } from "./services/rank/collectives/selection/selector";
export type { Work } from "./services/rank/ports/clock";
export type { TimelineSpan } from "./simulator/engine/timeline";
export type { SimulationOptions } from "./simulator/options";
export { type Prediction, type RankTimes, SimulationError } from "./simulator/outcome";
export type { PlatformOptions } from "./simulator/platform/platform";
export { simulate, type Simulated } from "./simulator/simulate";
export {
  blockOwner,
  blockRange,
  type BlockRange,
  type LineBatch,
  type Mapped,
  type Mapper,
  type MapProgress,
  parallelMap,
  type ParallelMapOptions,
  readLines,
  type ReadLinesOptions,
  shuffle,
  type ShuffleKey,
  type ShuffleOptions,
  writeInOrder,
  type WriteInOrderOptions,
} from "./services/rank/patterns";
