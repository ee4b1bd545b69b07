import type { Endpoint } from "../messaging/endpoint";
import type { Windows } from "../rma/windows";
import type { CommunicatorFactory } from "./communicator-factory";
import type { Completions } from "./completions";

/** What all communicators of one rank share. */
export interface Runtime {
  readonly endpoint: Endpoint;
  readonly communicators: CommunicatorFactory;
  readonly completions: Completions;
  readonly windows: Windows;
  /** Ends the whole job. */
  abort(exitCode: number, cause: unknown): void;
}
