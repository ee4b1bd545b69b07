// One signal often guards many calls. Node searches a signal's listeners whenever one is added or removed, so each
// signal gets a single listener, which tells all of its calls.
import { MpiError } from "../../../lib/errors";

export interface AbortListener {
  aborted(reason: unknown): void;
}

const listenersBySignal = new WeakMap<AbortSignal, Set<AbortListener>>();

function tellListeners(this: AbortSignal): void {
  for (const listener of [...listenersBySignal.get(this)!]) {
    // An earlier listener may have ended this one's call.
    if (listenersBySignal.get(this)?.has(listener)) listener.aborted(this.reason);
  }
}

export function onAbort(signal: AbortSignal, listener: AbortListener): void {
  if (typeof (signal as Partial<AbortSignal> | null)?.addEventListener !== "function") {
    throw new MpiError("MPI_ERR_ARG", "`signal` must be an AbortSignal, such as `controller.signal`");
  }
  const listeners = listenersBySignal.get(signal);
  if (listeners) return void listeners.add(listener);
  listenersBySignal.set(signal, new Set([listener]));
  signal.addEventListener("abort", tellListeners);
}

export function offAbort(signal: AbortSignal, listener: AbortListener): void {
  const listeners = listenersBySignal.get(signal);
  if (!listeners?.delete(listener) || listeners.size > 0) return;
  listenersBySignal.delete(signal);
  signal.removeEventListener("abort", tellListeners);
}
