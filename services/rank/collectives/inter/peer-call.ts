// What intercommunicator and neighbour collectives share: their blocks belong to a list of peers, not to all ranks.
import type { Destination } from "../../datatypes/payloads";
import { isTypedArray } from "../../../../lib/element-types";
import { MpiError } from "../../../../lib/errors";
import type { Payload } from "../../../../lib/payload";
import type { Operation } from "../../messaging/operation";
import { Call, type CollectiveState } from "../calls/call";
import { checkList } from "../calls/counts";
import { deliver } from "../calls/delivery";
import type { CollectiveOptions } from "../calls/options";
import type { Places } from "../data/blocks";
import type { Collective } from "../selection/registry";

/** Options of every intercommunicator and neighbour collective. */
export type PeerOptions = Omit<CollectiveOptions, "algorithm">;

/** These calls have one algorithm each, and so name none in their signatures. */
export const ONLY_ALGORITHM = { name: "" };

/** A call as the checks on lists, counts and displacements see it: one block for each of `size` peers. */
export class PeerCall extends Call {
  override readonly size: number;

  constructor(
    state: CollectiveState,
    kind: string,
    operation: Operation,
    options: CollectiveOptions | undefined,
    size: number,
  ) {
    // The kind would matter only in choosing an algorithm.
    super(state, kind as Collective, operation, options);
    this.size = size;
    if (options?.algorithm === undefined) return;
    throw new MpiError("MPI_ERR_ARG", `${kind} has only one algorithm here: leave out \`algorithm\``);
  }
}

/** An `into` with an array or a view for each peer's block, if there is one. */
export class ListTarget {
  /** Where blocks may go while `outgoing` is still being sent. The others are copied at the end. */
  readonly places: Places;
  readonly #targets: readonly (Destination | undefined)[];

  constructor(call: Call, into: unknown, outgoing: readonly Payload[]) {
    const lent = new Set(outgoing.map(({ data }) => data.buffer));
    this.#targets = into === undefined ? [] : ([...checkList(call, into)] as (Destination | undefined)[]);
    this.places = this.#targets.map((target) =>
      isTypedArray(target) && !lent.has(target.buffer) ? target : undefined,
    );
  }

  finish(blocks: readonly (Payload | undefined)[]): unknown[] {
    return blocks.map((block, peer) => block && deliver(block, this.#targets[peer]));
  }
}
