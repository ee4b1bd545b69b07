import { jobTrace, newSpanId, type ParentSpan, type SpanIds } from "../../../lib/tracing/ids";
import type { Recorder, Source, SpanRecord } from "../../../lib/tracing/records";
import type { Roster } from "../ports/control";
import type { CallWatch } from "./call-watch";
import type { TimeAccount } from "./time-account";

/** A wait for a late rank gets a bar of its own from this length on. */
const SHOWN_WAIT_MS = 5;
/** A rank is named in a summary if the wait for it took this share of the time in all calls. */
const BLAMED_SHARE = 0.5;

/** Jaeger sorts rows by their start, and this much between them puts ranks in order. */
const ROW_STEP_MS = 0.004;

const ROOTED_CALLS: ReadonlySet<string> = new Set([
  "bcast",
  "reduce",
  "gather",
  "gatherv",
  "scatter",
  "scatterv",
]);

export interface RankTotals {
  readonly nowMs: number;
  readonly calls: number;
  readonly error: string | undefined;
}

/** What one rank adds to the trace: its anchor, its kept calls, and its line in the job's outcome. */
export class RankSpans {
  readonly anchor: ParentSpan;
  readonly #recorder: Recorder;
  readonly #source: Source;
  readonly #rank: number;
  readonly #outcome: SpanIds;
  readonly #startMs: number;
  /** Where the rank's rows begin. */
  readonly #rowMs: number;
  readonly #account: TimeAccount;
  #keptCalls = 0;

  constructor(recorder: Recorder, source: Source, roster: Roster, account: TimeAccount, startMs: number) {
    const { rank, job, members } = roster;
    const { root, outcome } = jobTrace(roster);
    this.anchor = { traceId: root.traceId, spanId: newSpanId(), isSampled: true };
    this.#recorder = recorder;
    this.#source = source;
    this.#account = account;
    this.#rank = rank;
    this.#outcome = outcome;
    this.#startMs = startMs;
    this.#rowMs = (roster.traceStartMs ?? startMs) + (rank + 1) * ROW_STEP_MS;
    // Ended at once, so that the calls of a rank that hangs or is killed have a parent.
    this.#record(this.anchor.spanId, root, `rank ${rank}`, this.#rowMs, this.#rowMs + ROW_STEP_MS, {
      attributes: { "rankwire.job": job, "rankwire.rank": rank, "rankwire.node": members[rank]?.node },
    });
  }

  call(watch: CallWatch, endMs: number, error: string | undefined): void {
    const { call, parent, startMs, senders = [], latestRank } = watch;
    const ids = watch.keep();
    // A call that fails may not have heard from the rank that it really waited for.
    const wasLate = latestRank !== this.#rank && error === undefined;
    // The two clocks may be on different hosts.
    const untilMs = watch.knowsLatest && error === undefined ? Math.min(watch.latestMs, endMs) : endMs;
    // A program that works while its call is unfinished does not wait.
    const waitMs = Math.max(0, untilMs - Math.max(startMs, this.#account.computedUntilMs));
    const peerKey = ROOTED_CALLS.has(call.name) ? "rankwire.root" : "rankwire.peer";
    this.#record(ids.spanId, parent, call.name, startMs, endMs, {
      attributes: {
        "rankwire.rank": this.#rank,
        "rankwire.communicator": call.scope.name,
        "rankwire.context": call.scope.id,
        "rankwire.sequence": call.sequence,
        "rankwire.algorithm": call.algorithm,
        "rankwire.bytes": call.byteLength,
        [peerKey]: call.peer !== undefined && call.peer >= 0 ? call.peer : undefined,
        "rankwire.tag": call.tag !== undefined && call.tag >= 0 ? call.tag : undefined,
        "rankwire.sender": call.sequence === undefined ? watch.heardFrom : undefined,
        "rankwire.wait_seconds": waitMs / 1000,
        "rankwire.waited_for": wasLate ? latestRank : undefined,
      },
      links:
        parent.traceId === this.anchor.traceId
          ? senders
          : [...senders, { traceId: this.anchor.traceId, spanId: this.anchor.spanId }],
      error,
    });
    this.#keptCalls++;
    if (!wasLate || waitMs < SHOWN_WAIT_MS) return;
    this.#record(newSpanId(), ids, `waiting for rank ${latestRank}`, untilMs - waitMs, untilMs, {
      attributes: { "rankwire.rank": this.#rank, "rankwire.waited_for": latestRank },
    });
  }

  /** A bar as long as all of the rank's waits together. Side by side, the short one is the slow rank's. */
  summary({ nowMs, calls, error }: RankTotals): void {
    const { waitMs, transferMs, blameMs } = this.#account;
    const waitedMs = waitMs + transferMs;
    const leastMs = Math.max(SHOWN_WAIT_MS, BLAMED_SHARE * waitedMs);
    const [culprit] = [...blameMs].find(([, ms]) => ms > leastMs) ?? [];
    const name = `rank ${this.#rank} waited${culprit === undefined ? "" : ` for rank ${culprit}`}`;
    this.#record(newSpanId(), this.#outcome, name, this.#rowMs, this.#rowMs + waitedMs, {
      attributes: {
        "rankwire.rank": this.#rank,
        "rankwire.calls": calls,
        "rankwire.kept_calls": this.#keptCalls,
        "rankwire.wait_seconds": waitedMs / 1000,
        "rankwire.busy_seconds": (nowMs - this.#startMs - waitedMs) / 1000,
        "rankwire.waited_for": culprit,
      },
      error,
    });
  }

  #record(
    spanId: string,
    { traceId, spanId: parentId }: SpanIds,
    name: string,
    startMs: number,
    endMs: number,
    details: Pick<SpanRecord, "attributes" | "links" | "error">,
  ): void {
    this.#recorder.record({
      source: this.#source,
      traceId,
      spanId,
      parentId,
      name,
      startMs,
      endMs,
      ...details,
    });
  }
}
