// What a persistent collective keeps from one start to the next.
import { BufferPool } from "../../../../lib/buffer-pool";
import type { CallShape } from "../algorithm";
import type { AlgorithmOf, Collective } from "../selection/registry";
import { AlgorithmTable } from "../selection/table";
import { CollectiveState } from "./call";

/** A call makes at most two choices: its own, and that of an allreduce within it. */
const MOST_CHOICES = 2;

/** Remembers the first choices. Another size, as a plain value may have at each start, is chosen for anew. */
class SettledTable extends AlgorithmTable {
  readonly #choices: {
    collective: Collective;
    bytes: number | undefined;
    requested: unknown;
    algorithm: unknown;
  }[] = [];

  override choose<C extends Collective>(collective: C, call: CallShape, requested: unknown): AlgorithmOf<C> {
    for (const choice of this.#choices)
      if (choice.collective === collective && choice.bytes === call.bytes && choice.requested === requested)
        return choice.algorithm as AlgorithmOf<C>;
    const algorithm = super.choose(collective, call, requested);
    if (this.#choices.length < MOST_CHOICES)
      this.#choices.push({ collective, bytes: call.bytes, requested, algorithm });
    return algorithm;
  }
}

/** The communicator's present choices, and a pool that keeps all scratch memory, which a start takes back again. */
export function persistentState({ channel, table }: CollectiveState): CollectiveState {
  const settled = new SettledTable(channel);
  settled.preferences = table.preferences;
  return new CollectiveState(channel, settled, new BufferPool(Infinity, Infinity));
}
