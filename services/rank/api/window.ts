import type { View } from "../../../lib/datatypes";
import type { TypedArray } from "../../../lib/element-types";
import type { AccumulateOp } from "../../../lib/reduce/operators";
import * as access from "../rma/access";
import type { TargetOptions } from "../rma/target-range";
import type { ElementOf, ElementOptions, GetAccumulateOptions, GetOptions } from "./window-types";
import { WindowEpochs } from "./window-epochs";

/**
 * Memory that every rank can read and write while its owner does something else: MPI_Win, in the separate memory
 * model. Offsets and counts are in elements.
 */
export class Window<A extends TypedArray = TypedArray> extends WindowEpochs {
  /**
   * The array of `createWindow`: this rank's private copy of its part, which synchronization calls bring into
   * step with the public one. A window from `allocateWindow` has none.
   */
  get local(): A | undefined {
    return this.window.copy?.local as A | undefined;
  }

  /** MPI_Put. Resolves once `data` may be reused; the end of the epoch, or a flush, completes it at the target. */
  put(data: A | View<A>, options: TargetOptions): Promise<void> {
    return access.accumulate(this.window, "put", data, "replace", options) as Promise<void>;
  }

  /** MPI_Accumulate. It is atomic for each element, and one origin's accumulates apply in the order called. */
  accumulate(data: A | View<A>, op: AccumulateOp, options: TargetOptions): Promise<void> {
    return access.accumulate(this.window, "accumulate", data, op, options) as Promise<void>;
  }

  /** MPI_Rget. Resolves with the elements, without waiting for the epoch to end. */
  get(options: GetOptions<A>): Promise<A> {
    return access.get(this.window, options) as Promise<A>;
  }

  /** MPI_Rget_accumulate: accumulates, and resolves with the elements as they were before. */
  getAccumulate(data: A | View<A>, op: AccumulateOp, options: GetAccumulateOptions<A>): Promise<A> {
    return access.getAccumulate(this.window, data, op, options) as Promise<A>;
  }

  /** MPI_Fetch_and_op: accumulates into one element, and resolves with its old value. */
  fetchAndOp(value: ElementOf<A>, op: AccumulateOp, options: ElementOptions): Promise<ElementOf<A>> {
    return access.fetchAndOp(this.window, value, op, options) as Promise<ElementOf<A>>;
  }

  /** MPI_Compare_and_swap: stores `value` if the element has the bits of `expected`. Resolves with its old value. */
  compareAndSwap(
    expected: ElementOf<A>,
    value: ElementOf<A>,
    options: ElementOptions,
  ): Promise<ElementOf<A>> {
    return access.compareAndSwap(this.window, expected, value, options) as Promise<ElementOf<A>>;
  }
}
