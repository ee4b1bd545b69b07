export { MpiError, type MpiErrorCode } from "./lib/errors";
export {
  datatype,
  type Datatype,
  isView,
  type Placement,
  type StructField,
  type View,
} from "./lib/datatypes";
export { init, run, type World } from "./job/run";
export type { Communicator, SplitOptions } from "./services/rank/api/communicator";
export type { Completed, RequestList, Tested } from "./services/rank/api/completions";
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
} from "./services/rank/api/message-types";
export type { PersistentRequest } from "./services/rank/api/persistent-request";
export type { Window } from "./services/rank/api/window";
export type {
  ElementOptions,
  FenceOptions,
  GetAccumulateOptions,
  GetOptions,
  LockOptions,
  TargetOptions,
} from "./services/rank/api/window-types";
export type {
  AlgorithmChoices,
  AlgorithmQuery,
  Arrived,
  Combiner,
  Reduced,
  Reducible,
} from "./services/rank/api/collective-types";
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
