import { MpiError, toFailure } from "../../../lib/errors";

/** The promise that a call returns. It differs from a plain one only in noting whether anybody has looked at it. */
export class Request<T> extends Promise<T> {
  settled = false;
  observed = false;

  static {
    // `await`, `then` and `Promise.all` each ask for the constructor first. Hearing "Promise", they take the request
    // as it is, where a subclass would be wrapped in two more promises.
    void Object.defineProperty(this.prototype, "constructor", {
      get(this: Request<unknown>) {
        this.observed = true;
        return Promise;
      },
    });
  }

  /** Runs `listener` when the request settles, without counting as a look at its outcome. */
  whenSettled(listener: () => void): void {
    const { observed } = this;
    void this.then(listener, listener);
    this.observed = observed;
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
