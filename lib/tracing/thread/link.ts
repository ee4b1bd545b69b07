// What a service's thread and the exporting thread tell each other.
import type { MessagePort } from "node:worker_threads";
import type { TelemetryConfig } from "../config";
import type { Reading, Source, SpanRecord } from "../records";

/** Places in the shared counters, which can be read while the process exits and no event is delivered any more. */
export const Counter = { Exported: 0, Failed: 1, Flushed: 2 } as const;

export interface ThreadData {
  readonly config: TelemetryConfig;
  readonly counters: BigInt64Array;
  /** Takes the reason of the first failed export. */
  readonly troubles: MessagePort;
}

export interface TelemetryBatch {
  readonly spans: readonly SpanRecord[];
  readonly readings: readonly (readonly [Source, Reading[]])[];
  /** The process is about to end, and waits for `Counter.Flushed`. */
  readonly isLast: boolean;
}

/** The thread's one message. */
export interface Started {
  readonly refusal?: string;
}
