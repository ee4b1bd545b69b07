import { MpiError, toFailure } from "../../../lib/errors";

/**
 * The promise that a call returns. It differs from a plain one only in noting whether anybody has looked at
 * it: `await` bypasses `then` on a plain promise, but not on a subclass.
 */
export class Request<T> extends Promise<T> {
  settled = false;
  observed = false;

  static override get [Symbol.species](): PromiseConstructor {
    return Promise;
  }

  override then<A = T, B = never>(
    onFulfilled?: ((value: T) => A | PromiseLike<A>) | null,
    onRejected?: ((reason: unknown) => B | PromiseLike<B>) | null,
  ): Promise<A | B> {
    this.observed = true;
    return super.then(onFulfilled, onRejected);
  }

  /** Runs `listener` when the request settles, without counting as a look at its outcome. */
  whenSettled(listener: () => void): void {
    void super.then(listener, listener);
  }
}

/**
 * Makes an error whose stack shows the functions that await the promise of `resolve`. V8 builds async stacks by
 * following resolve functions, so this costs a call nothing until it is asked for.
 */
export function amongAwaiters(
  resolve: (value: never) => void,
  make: () => Error,
  use: (error: Error) => void,
): void {
  const capture = (): Promise<never> => {
    const error = make();
    Error.captureStackTrace(error, capture);
    use(error);
    return new Promise<never>(() => undefined);
  };
  void Promise.resolve().then(capture).then(resolve);
}

/** One error may fail many calls, and each needs a stack of its own. */
export function copyOf(error: MpiError): MpiError {
  return new MpiError(
    error.code,
    toFailure(error).detail,
    "cause" in error ? { cause: error.cause } : undefined,
  );
}
