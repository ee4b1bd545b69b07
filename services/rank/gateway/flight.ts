interface Settlers<T> {
  resolve(value: T): void;
  reject(reason: unknown): void;
}

/**
 * A running call and the clients that wait for it. They come and go without a trace, which they could not do
 * with a bare promise: it keeps every `then` until it settles.
 */
export class Flight<T> {
  readonly result: Promise<T>;
  readonly #withdrawal: AbortController | undefined;
  readonly #waiters = new Set<Settlers<T>>();

  /** `start` runs at once. If the call can be withdrawn, its signal aborts when the last client has left. */
  constructor(start: (signal: AbortSignal | undefined) => Promise<T>, canWithdraw: boolean) {
    this.#withdrawal = canWithdraw ? new AbortController() : undefined;
    this.result = start(this.#withdrawal?.signal);
    this.result.then(
      (value) => this.#waiters.forEach((waiter) => waiter.resolve(value)),
      (reason: unknown) => this.#waiters.forEach((waiter) => waiter.reject(reason)),
    );
  }

  get isWithdrawn(): boolean {
    return this.#withdrawal?.signal.aborted ?? false;
  }

  /** Only for a call that has not ended. `signal` is this client's alone, and not aborted yet. */
  wait(signal: AbortSignal): Promise<T> {
    return new Promise((resolve, reject) => {
      const waiter = { resolve, reject };
      this.#waiters.add(waiter);
      signal.addEventListener("abort", () => {
        // The last client stays for the outcome, as the call may be past the point of withdrawal.
        if (this.#withdrawal && this.#waiters.size === 1) return this.#withdrawal.abort(signal.reason);
        this.#waiters.delete(waiter);
        reject(signal.reason as Error);
      });
    });
  }
}
