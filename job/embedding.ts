import { MpiError } from "../lib/errors";
import type { Communicator } from "../services/rank/api/communicators/communicator";

/** The communicator of all ranks, as `init` gives it. */
export type World = Communicator & {
  /** MPI_Finalize: waits for every rank to call it, and then leaves the job. */
  finalize(): Promise<void>;
};

export interface Embedded {
  readonly world: World;
  /** It has failed, or has begun to finalize. */
  isOver(): boolean;
}

/** What `init` began in one process, thread or simulated rank. */
export class Embedding {
  #latest: Promise<Embedded> | undefined;

  /** Gives the same world until that has finalized or failed, and then joins afresh. */
  async init(join: () => Promise<Embedded>): Promise<World> {
    const keepOrJoin = async (last: Embedded): Promise<Embedded> => {
      if (!last.isOver()) return last;
      // Whoever uses the last world hears of its failure.
      await last.world.finalize().catch(() => undefined);
      return join();
    };
    this.#latest = this.#latest?.then(keepOrJoin, join) ?? join();
    return (await this.#latest).world;
  }

  async finalize(): Promise<void> {
    if (this.#latest) return (await this.#latest).world.finalize();
    throw new MpiError(
      "MPI_ERR_OTHER",
      "finalize() has nothing to end: call init() first, in this process or thread. run() finalizes by itself",
    );
  }
}

const EMBEDDING = Symbol.for("rankwire.embedding.v1");

/** This thread's. It is found through a registered symbol, so that every copy of the package shares it. */
export function ownEmbedding(): Embedding {
  return ((globalThis as { [EMBEDDING]?: Embedding })[EMBEDDING] ??= new Embedding());
}
