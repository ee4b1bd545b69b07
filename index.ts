export { MpiError, type MpiErrorCode } from "./lib/errors";
export * from "./services/rank/api";
export * from "./services/rank/patterns";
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
export { finalize, init, run } from "./job/run";
export type { TimelineSpan } from "./simulator/engine/timeline";
export type { SimulationOptions } from "./simulator/options";
export { type Prediction, type RankTimes, SimulationError } from "./simulator/outcome";
export type { PlatformOptions } from "./simulator/platform/platform";
export { simulate, type Simulated } from "./simulator/simulate";
