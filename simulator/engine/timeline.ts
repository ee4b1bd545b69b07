import type { CallFacts } from "../../services/rank/ports/observer";

/** One call or stretch of computing, in virtual seconds. */
export interface TimelineSpan {
  /** The world rank that made the call. */
  readonly rank: number;
  /** The call's name, or "compute". */
  readonly name: string;
  /** When it began, from the start of the run. */
  readonly start: number;
  /** When it ended, from the start of the run. */
  readonly end: number;
  /** The peer, root or target. */
  readonly peer?: number | undefined;
  /** The size of its data. */
  readonly bytes?: number | undefined;
  /** The one that a collective ran. */
  readonly algorithm?: string | undefined;
}

/** Later spans are only counted. */
const MAX_TIMELINE_SPANS = 500_000;

/** Shorter stretches of measured computing are mostly the library's own, and would crowd out the rest. */
const LEAST_COMPUTING_SECONDS = 20e-6;

export class Timeline {
  readonly spans: TimelineSpan[] = [];
  dropped = 0;

  add(span: TimelineSpan): void {
    if (this.spans.length < MAX_TIMELINE_SPANS) this.spans.push(span);
    else this.dropped++;
  }

  addComputing(rank: number, start: number, end: number): void {
    if (end - start >= LEAST_COMPUTING_SECONDS) this.add({ rank, name: "compute", start, end });
  }

  addCall(rank: number, { name, peer, byteLength, algorithm }: CallFacts, start: number, end: number): void {
    this.add({ rank, name, start, end, peer, bytes: byteLength, algorithm });
  }
}
