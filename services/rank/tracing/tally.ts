import type { Reading } from "../../../lib/tracing/records";
import type { CallFacts } from "../ports/observer";

interface Totals {
  calls: number;
  failures: number;
  bytes: number;
  ms: number;
}

/** Sums over all of a rank's calls, whether or not the trace keeps them. */
export class Tally {
  pending = 0;
  readonly #byCall = new Map<string, Totals>();
  #waitedMs = 0;
  #waitingSinceMs = 0;

  began(atMs: number): void {
    if (this.pending++ === 0) this.#waitingSinceMs = atMs;
  }

  ended({ name, byteLength }: CallFacts, startMs: number, endMs: number, failed: boolean): void {
    if (--this.pending === 0) this.#waitedMs += endMs - this.#waitingSinceMs;
    let totals = this.#byCall.get(name);
    if (totals === undefined) this.#byCall.set(name, (totals = { calls: 0, failures: 0, bytes: 0, ms: 0 }));
    totals.calls++;
    totals.ms += endMs - startMs;
    if (failed) totals.failures++;
    else totals.bytes += byteLength ?? 0;
  }

  get calls(): number {
    return [...this.#byCall.values()].reduce((sum, { calls }) => sum + calls, 0);
  }

  /** Time with any call unfinished, so that calls which overlap count once. */
  waitedMs(nowMs: number): number {
    return this.#waitedMs + (this.pending > 0 ? nowMs - this.#waitingSinceMs : 0);
  }

  readings(labels: { readonly rank: number }, nowMs: number): Reading[] {
    const byCall = [...this.#byCall].flatMap(([call, { calls, failures, bytes, ms }]): Reading[] => [
      ["rankwire.calls", calls, { ...labels, call }],
      ["rankwire.call.failures", failures, { ...labels, call }],
      ["rankwire.call.bytes", bytes, { ...labels, call }],
      ["rankwire.call.seconds", ms / 1000, { ...labels, call }],
    ]);
    return [
      ...byCall,
      ["rankwire.wait.seconds", this.waitedMs(nowMs) / 1000, labels],
      ["rankwire.calls.pending", this.pending, labels],
    ];
  }
}
