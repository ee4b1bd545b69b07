import type { TypedArray } from "../../../../lib/element-types";
import { OptionNames } from "../../../../lib/option-names";
import type { AccumulateOp } from "../../../../lib/reduce/operators";
import { allgatherValues } from "../../collectives/primitives";
import * as access from "../../rma/access";
import { restore, save } from "../../rma/checkpoint/calls";
import type { Peer } from "../point-to-point/message-types";
import type {
  ElementOf,
  ElementOptions,
  Elements,
  Fetched,
  GetAccumulateOptions,
  GetOptions,
  RestoreOptions,
  SaveOptions,
  TargetOptions,
} from "./window-types";
import { WindowEpochs } from "../window-epochs";

const RESTORE_OPTIONS = new OptionNames(["redistribute", "signal"], { ignoresUnknown: true });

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
  put(data: Elements<A>, options: TargetOptions<Peer>): Promise<void> {
    return access.accumulate(this.window, "put", data, "replace", options) as Promise<void>;
  }

  /** MPI_Accumulate. It is atomic for each element, and one origin's accumulates apply in the order called. */
  accumulate(data: Elements<A>, op: AccumulateOp, options: TargetOptions<Peer>): Promise<void> {
    return access.accumulate(this.window, "accumulate", data, op, options) as Promise<void>;
  }

  /** MPI_Rget. Resolves with the elements, without waiting for the epoch to end. */
  get<Target extends Peer = number>(options: GetOptions<A, Target>): Promise<Fetched<A, Target>> {
    return access.fetch(this.window, "get", undefined, "noop", options) as Promise<Fetched<A, Target>>;
  }

  /**
   * MPI_Rget_accumulate: accumulates, and resolves with the elements as they were before. "noop" ignores `data`, and
   * fetches as many elements as `into` holds.
   */
  getAccumulate<Target extends Peer = number>(
    data: Elements<A>,
    op: AccumulateOp,
    options: GetAccumulateOptions<A, Target>,
  ): Promise<Fetched<A, Target>> {
    return access.fetch(this.window, "getAccumulate", data, op, options) as Promise<Fetched<A, Target>>;
  }

  /** MPI_Fetch_and_op: accumulates into one element, and resolves with its old value. */
  fetchAndOp<Target extends Peer = number>(
    value: ElementOf<A>,
    op: AccumulateOp,
    options: ElementOptions<Target>,
  ): Promise<Fetched<ElementOf<A>, Target>> {
    return access.fetchAndOp(this.window, value, op, options) as Promise<Fetched<ElementOf<A>, Target>>;
  }

  /** MPI_Compare_and_swap: stores `value` if the element has the bits of `expected`. Resolves with its old value. */
  compareAndSwap<Target extends Peer = number>(
    expected: ElementOf<A>,
    value: ElementOf<A>,
    options: ElementOptions<Target>,
  ): Promise<Fetched<ElementOf<A>, Target>> {
    return access.compareAndSwap(this.window, expected, value, options) as Promise<
      Fetched<ElementOf<A>, Target>
    >;
  }

  /**
   * Saves a checkpoint to `folder`, which all ranks must share, and which keeps its last checkpoint until this one
   * is whole. All ranks call it, as they call `free`. MPI has no such call; it stands for MPI_File_write_at_all.
   */
  save(folder: string, options?: SaveOptions): Promise<void> {
    return save(
      { window: this.window, allgather: allgatherValues, folder, signal: options?.signal },
      options,
    );
  }

  /**
   * Loads the checkpoint in `folder`, which a window of the same type and lengths saved, and resolves with its
   * `state`. All ranks call it. It rejects with MPI_ERR_NO_SUCH_FILE if there is none. See MPI_File_read_at_all.
   */
  restore(folder: string, options?: RestoreOptions): Promise<unknown> {
    const signal = this.signalOf("restore", options, RESTORE_OPTIONS);
    return restore(
      { window: this.window, allgather: allgatherValues, folder, signal },
      options?.redistribute === true,
    );
  }
}
