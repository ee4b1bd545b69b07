import { setImmediate } from "../../../lib/timer";

function collectGarbage(): void {
  const session = new (process.getBuiltinModule("node:inspector").Session)();
  session.connect();
  // V8 holds a lock during the callback that disconnecting needs.
  session.post("HeapProfiler.collectGarbage", () => setImmediate(() => session.disconnect()));
}

/**
 * The promise of a rank's program. A drained event loop does not prove that it will never settle, as a signal
 * handler or an unreferenced timer still may. That the garbage collector has taken it does.
 */
export class ProgramPromise {
  readonly #promise: WeakRef<Promise<unknown>>;
  #looks = 0;

  constructor(promise: Promise<unknown>) {
    this.#promise = new WeakRef(promise);
  }

  /** Ask only while the rank has nothing to do: looks 1, 2, 4, 8 and so on start a full collection. */
  isLost(): boolean {
    if (this.#promise.deref() === undefined) return true;
    if (Number.isInteger(Math.log2(++this.#looks)) && process.features.inspector) collectGarbage();
    return false;
  }
}
