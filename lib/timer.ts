/** Past this, setTimeout would fire at once. */
const MAX_TIMEOUT_MS = 2 ** 31 - 1;

/** Starts a timer that does not keep the process alive, and gives the function that cancels it. */
export function after(seconds: number, expire: () => void): () => void {
  const timer = setTimeout(expire, Math.min(seconds * 1000, MAX_TIMEOUT_MS)).unref();
  return () => clearTimeout(timer);
}
