/** Past this, setTimeout would fire at once. */
const MAX_TIMEOUT_MS = 2 ** 31 - 1;

/** A delay that Node's timers can take. */
export function timerMs(seconds: number): number {
  return Math.min(Math.round(seconds * 1000), MAX_TIMEOUT_MS);
}

/** Starts a timer that does not keep the process alive, and gives the function that cancels it. */
export function after(seconds: number, expire: () => void): () => void {
  const timer = setTimeout(expire, timerMs(seconds)).unref();
  return () => clearTimeout(timer);
}
