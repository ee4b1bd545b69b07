import type { TypedArray } from "../../lib/element-types";
import type { AccumulateOp } from "../../lib/reduce/operator-names";
import type { PutRequest } from "../../proto/generated/rankwire/v1/windows";
import { type Caller, type CallOptions, type Fields, nothing, one, optional, wireOp } from "./caller";

interface Target extends CallOptions {
  target: number;
  /** In elements. The default is 0. */
  offset?: number | undefined;
}

interface Assertions extends CallOptions {
  noPrecede?: boolean | undefined;
  noSucceed?: boolean | undefined;
  noPut?: boolean | undefined;
}

const TARGET = ["target", "offset"];

/** A window of a served rank: MPI_Win. Offsets and counts are in elements. */
export class RemoteWindow<A extends TypedArray = TypedArray> {
  readonly #caller: Caller;
  readonly #window: string;

  /** @internal */
  constructor(caller: Caller, handle: string) {
    this.#caller = caller;
    this.#window = handle;
  }

  /** MPI_Put. */
  put(data: A, options: Target): Promise<void> {
    return nothing(
      this.#caller.call("put", options, TARGET, (write) => ({ ...this.#at(options), data: write(data) })),
    );
  }

  /** MPI_Get. The default `count` is the rest of the target's part. */
  get(options: Target & { count?: number }): Promise<A> {
    const fields: Fields<"get"> = () => ({ ...this.#at(options), extent: optional("count", options.count) });
    return one(this.#caller.call("get", options, [...TARGET, "count"], fields));
  }

  /** MPI_Accumulate. */
  accumulate(data: A, op: AccumulateOp, options: Target): Promise<void> {
    return nothing(this.#caller.call("accumulate", options, TARGET, this.#combining(data, op, options)));
  }

  /** MPI_Get_accumulate: resolves with the elements as they were. */
  getAccumulate(data: A, op: AccumulateOp, options: Target): Promise<A> {
    return one(
      this.#caller.call<"getAccumulate">(
        "getAccumulate",
        options,
        TARGET,
        this.#combining(data, op, options),
      ),
    );
  }

  /** MPI_Fetch_and_op: resolves with the element as it was. */
  fetchAndOp(value: A[number], op: AccumulateOp, options: Target): Promise<A[number]> {
    return one(
      this.#caller.call<"fetchAndOp">("fetchAndOp", options, TARGET, this.#combining(value, op, options)),
    );
  }

  /** MPI_Compare_and_swap: resolves with the element as it was. */
  compareAndSwap(expected: A[number], value: A[number], options: Target): Promise<A[number]> {
    const fields: Fields<"compareAndSwap"> = (write) => ({
      ...this.#at(options),
      expected: write(expected),
      data: write(value),
    });
    return one(this.#caller.call("compareAndSwap", options, TARGET, fields));
  }

  /** MPI_Win_fence. */
  fence(options?: Assertions): Promise<void> {
    const { noPrecede = false, noSucceed = false, noPut = false } = options ?? {};
    const fields = { window: this.#window, noPrecede, noSucceed, noPut };
    return nothing(this.#caller.call("fence", options, ["noPrecede", "noSucceed", "noPut"], () => fields));
  }

  /** MPI_Win_lock. */
  lock(target: number, options?: CallOptions & { shared?: boolean }): Promise<void> {
    const fields = { window: this.#window, target, shared: options?.shared ?? false };
    return nothing(this.#caller.call("lock", options, ["shared"], () => fields));
  }

  /** MPI_Win_unlock. */
  unlock(target: number, options?: CallOptions): Promise<void> {
    return nothing(this.#caller.call("unlock", options, [], () => ({ window: this.#window, target })));
  }

  /** MPI_Win_flush. */
  flush(target: number, options?: CallOptions): Promise<void> {
    return nothing(this.#caller.call("flush", options, [], () => ({ window: this.#window, target })));
  }

  /** MPI_Win_lock_all. */
  lockAll(options?: CallOptions): Promise<void> {
    return this.#onWhole("lockAll", options);
  }

  /** MPI_Win_unlock_all. */
  unlockAll(options?: CallOptions): Promise<void> {
    return this.#onWhole("unlockAll", options);
  }

  /** MPI_Win_flush_all. */
  flushAll(options?: CallOptions): Promise<void> {
    return this.#onWhole("flushAll", options);
  }

  /** MPI_Win_free. All ranks call it. */
  free(options?: CallOptions): Promise<void> {
    return this.#onWhole("freeWindow", options);
  }

  #at({ target, offset = 0 }: Target): Pick<PutRequest, "window" | "target" | "offset"> {
    return { window: this.#window, target, offset };
  }

  #combining(data: unknown, op: AccumulateOp, options: Target): Fields<"accumulate"> {
    return (write) => ({ ...this.#at(options), data: write(data), op: wireOp(op) });
  }

  #onWhole(name: "lockAll" | "unlockAll" | "flushAll" | "freeWindow", options?: CallOptions): Promise<void> {
    return nothing(this.#caller.call(name, options, [], () => ({ window: this.#window })));
  }
}
