import type { Destination } from "../datatypes/payloads";
import { MpiError } from "../../../lib/errors";
import type { BuiltinOp } from "../../../lib/reduce/operators";
import { CollectiveState } from "../collectives/calls/call";
import type { ReduceScatterOptions, ReductionOptions } from "../collectives/calls/options";
import { PeerCall, type PeerOptions } from "../collectives/inter/peer-call";
import { prepareAllreduce, prepareReduce, prepareReduceScatter } from "../collectives/inter/reductions";
import { InterCall, type TwoGroupRoot } from "../collectives/inter/inter-call";
import type { PreparedCollective } from "../messaging/channel";
import type { Operation } from "../messaging/operation";
import { INTER_OPTIONS } from "./collectives/collective-options";
import type { Arrived, Combiner, Reduced, Reducible } from "./collectives/collective-types";
import { Messenger } from "./communicators/base-communicator";
import type { ResultAt, InterOptions, InterRooted } from "./inter-types";

/** An intercommunicator's reductions, which combine the other group's data. */
export class InterReductions extends Messenger {
  #state: CollectiveState | undefined;

  /** MPI_Reduce: the other group's data combined, at the root. The data of the root's group is ignored. */
  reduce<T extends Reducible, Root extends TwoGroupRoot = TwoGroupRoot>(
    data: T | undefined,
    op: BuiltinOp | Combiner<Reduced<T>>,
    options: InterRooted<ReductionOptions, Root>,
  ): Promise<ResultAt<Root, "self", Reduced<T>>>;
  reduce<T, Root extends TwoGroupRoot = TwoGroupRoot>(
    data: T | undefined,
    op: Combiner<T>,
    options: InterRooted<ReductionOptions, Root>,
  ): Promise<ResultAt<Root, "self", T>>;
  reduce(data: unknown, op: unknown, options?: InterRooted<ReductionOptions>): Promise<unknown> {
    return this.startCollective("reduce", options, (call) => prepareReduce(call, data, op, options));
  }

  /** MPI_Allreduce: the other group's data combined. */
  allreduce<T extends Reducible>(
    data: T,
    op: BuiltinOp | Combiner<Reduced<T>>,
    options?: InterOptions<ReductionOptions>,
  ): Promise<Reduced<T>>;
  allreduce<T>(data: T, op: Combiner<T>, options?: InterOptions<ReductionOptions>): Promise<T>;
  allreduce(data: unknown, op: unknown, options?: ReductionOptions): Promise<unknown> {
    return this.startCollective("allreduce", options, (call) => prepareAllreduce(call, data, op, options));
  }

  /** MPI_Reduce_scatter: this rank's block of the other group's result. `counts` are for this group's ranks. */
  reduceScatter<A extends Destination>(
    array: A,
    op: BuiltinOp | Combiner<Arrived<A>>,
    options?: InterOptions<ReduceScatterOptions>,
  ): Promise<Arrived<A>>;
  reduceScatter(array: unknown, op: unknown, options?: ReduceScatterOptions): Promise<unknown> {
    return this.startCollective("reduceScatter", options, (call, operation) => {
      const ownGroup = new PeerCall(this.#state!, call.kind, operation, options, this.size);
      return prepareReduceScatter(call, ownGroup, array, op, options);
    });
  }

  /** MPI does not define MPI_Scan between two groups, so this fails with MPI_ERR_COMM. */
  scan(...ignored: unknown[]): Promise<never>;
  scan(): Promise<never> {
    return this.#refuse("scan");
  }

  /** MPI does not define MPI_Exscan between two groups, so this fails with MPI_ERR_COMM. */
  exscan(...ignored: unknown[]): Promise<never>;
  exscan(): Promise<never> {
    return this.#refuse("exscan");
  }

  override free(...ignored: []): void {
    super.free(...ignored);
    this.#state?.release();
  }

  /** @internal */
  startCollective<Exchanged, Result>(
    kind: keyof typeof INTER_OPTIONS,
    options: PeerOptions | undefined,
    prepare: (call: InterCall, operation: Operation) => PreparedCollective<Exchanged, Result>,
  ): Promise<Result> {
    return this.channel.collective<Exchanged, Result>(kind, options?.signal, (operation) => {
      if (options !== undefined) INTER_OPTIONS[kind].check(options, this.channel.endpoint);
      this.#state ??= new CollectiveState(this.channel);
      return prepare(new InterCall(this.#state, kind, operation, options, this), operation);
    });
  }

  #refuse(kind: string): Promise<never> {
    return this.channel.start(kind, undefined, () => {
      throw new MpiError(
        "MPI_ERR_COMM",
        `${this.name} is an intercommunicator, which has no ${kind}: call it on one group's communicator, or merge first`,
      );
    });
  }
}
