// The public names of this folder, and the types from the folders below it that its calls take or give.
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
} from "../collectives/calls/options";
export type { TwoGroupRoot } from "../collectives/inter/inter-call";
export type { Collective } from "../collectives/selection/registry";
export type { AlgorithmExplanation } from "../collectives/selection/selector";
export type { Work } from "../ports/clock";
export type {
  AlgorithmChoices,
  AlgorithmQuery,
  Arrived,
  Combiner,
  Reduced,
  Reducible,
} from "./collectives/collective-types";
export { reduceLocal, type ReduceLocalOptions } from "./collectives/reduce-local";
export type { CommunicatorComparison } from "./communicators/base-communicator";
export type { CartesianCommunicator } from "./communicators/cartesian-communicator";
export type { Communicator, IntercommOptions } from "./communicators/communicator";
export type {
  AdjacentGraphOptions,
  CartOptions,
  CreateGroupOptions,
  GraphEdge,
  GraphOptions,
  SplitOptions,
} from "./communicators/constructor-options";
export { dimsCreate } from "./communicators/dims";
export type { GraphCommunicator } from "./communicators/graph-communicator";
export type { Group, GroupComparison, RankRange } from "./communicators/group";
export type { Intercommunicator, MergeOptions } from "./communicators/intercommunicator";
export type {
  NeighborAllgathervOptions,
  NeighborAlltoallvOptions,
  NeighborOptions,
} from "./communicators/topology-communicator";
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
} from "./files/array-files";
export type {
  FileData,
  FileView,
  FileViewOptions,
  OpenFileOptions,
  ParallelFile,
  ReadAtOptions,
  WriteAtOptions,
} from "./files/file";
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
} from "./point-to-point/message-types";
export type { Completed, RequestList, Tested } from "./requests/completions";
export type { PersistentCollective, PersistentRequest } from "./requests/persistent-request";
export type { SharedWindow } from "./windows/shared-window";
export type { Window } from "./windows/window";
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
} from "./windows/window-types";
