import type { MpiError } from "../../../lib/errors";
import type { Frame } from "./frames";

/** The program's call of a pattern. Profiles count the pattern's own messages under it. */
export interface PatternSite {
  readonly call: string;
  /** As file:line, or empty. */
  readonly line: string;
}

/** What is known about one of the user's calls. Fields that do not apply stay undefined. */
export interface CallFacts {
  /** The method's name, such as "allreduce". */
  readonly name: string;
  /** The communicator, with its world ranks. */
  readonly scope: {
    readonly id: number;
    readonly name: string;
    readonly members?: readonly number[];
    readonly pattern?: PatternSite | undefined;
  };
  /** The peer, root or target, as a rank of the communicator. */
  readonly peer: number | undefined;
  readonly tag: number | undefined;
  /** A collective's place in its communicator's order. */
  readonly sequence: number | undefined;
  readonly algorithm: string | undefined;
  readonly byteLength: number | undefined;
  /** While the call is unfinished: the stack of the functions that await it. */
  awaitingStack?(): Promise<string>;
}

/** Follows one call. */
export interface CallObservation {
  /** Goes out with the first frame of each of the call's messages. */
  readonly trace: Uint8Array | undefined;
  /** The call sends a message, and may give it a `trace` if it has none. `peer` is a world rank. */
  sent?(peer: number, envelope: Frame): void;
  /** A message was matched to the call. `peer` is a world rank. A probe gives no envelope, as it takes no data. */
  matched(peer: number, trace: Uint8Array | undefined, envelope?: Frame): void;
  /** World rank `peer` has answered the RTS of a point-to-point send. */
  cleared?(peer: number): void;
  /** The window service says that world rank `peer` held the call up, for its first `waitMs`. */
  delayed?(peer: number, waitMs: number): void;
  ended(failed: boolean, reason?: unknown): void;
}

export interface QueueDepths {
  readonly unreceivedMessages: number;
  readonly bufferedBytes: number;
}

/** Tracing, metrics and profiles watch a rank through this. */
export interface Observer {
  /** `call` fills in as the call goes on. */
  began(call: CallFacts): CallObservation | undefined;
  joined?(depths: () => QueueDepths): void;
  /** Runs the user's program. */
  aroundProgram?<T>(run: () => T): T;
  /** The calls that `start` makes before it returns are a gRPC client's, which sent this header. */
  forClient?<T>(traceparent: string | undefined, start: () => T): T;
  /** The job is over for this rank, and every call has ended. */
  left?(failure: MpiError | undefined): void;
}
