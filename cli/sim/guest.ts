import { AsyncLocalStorage } from "node:async_hooks";
import { setTimeout as sleep } from "node:timers/promises";
import { type Embedded, Embedding, type World } from "../../job/embedding";
import { MpiError } from "../../lib/errors";
import type { Communicator } from "../../services/rank/api/communicators/communicator";
import { RankExit } from "../../simulator/outcome";
import type { SimulatedRank } from "../../simulator/simulation";

/** A module cannot be handed anything, so it finds its rank through the context in which it was imported. */
const GUESTS = new AsyncLocalStorage<Guest>();

export function currentGuest(): Guest {
  const guest = GUESTS.getStore();
  if (guest) return guest;
  throw new MpiError("MPI_ERR_OTHER", "under `rankwire sim`, only the program's own code may join the job");
}

/** All ranks share one process, so a rank's `process.exit` must end only that rank. */
export function confineExits(): void {
  const exit = process.exit.bind(process);
  process.exit = (code) => {
    const guest = GUESTS.getStore();
    return guest ? guest.exit(Number(code ?? process.exitCode ?? 0)) : exit(code);
  };
}

/** One rank's copy of a program, which stands for its process. */
export class Guest {
  readonly #simulated: SimulatedRank;
  readonly #embedding = new Embedding();
  readonly #finalized: Promise<void>;
  #announceFinalized!: () => void;
  #onJoin: (() => void) | undefined;
  #joined = false;
  #exit: RankExit | undefined;

  constructor(simulated: SimulatedRank) {
    this.#simulated = simulated;
    this.#finalized = new Promise((resolve) => (this.#announceFinalized = resolve));
  }

  /** Resolves when the process would exit. `onLoaded` is called, perhaps twice, once the file has been read. */
  async live(url: string, onLoaded: () => void): Promise<void> {
    this.#onJoin = onLoaded;
    await GUESTS.run(this, () => import(url)).finally(onLoaded);
    // The program need not await `run`, and may call it only after some I/O.
    while (!this.#joined && this.#simulated.isBusyOutside()) await sleep(1);
    if (this.#joined) await this.#finalized;
  }

  async run<T>(program: (world: Communicator) => T | Promise<T>): Promise<T> {
    const { world } = await this.#join();
    try {
      const result = await program(world);
      await world.finalize();
      return result;
    } catch (thrown) {
      this.#simulated.fail(thrown);
      return new Promise<never>(() => undefined);
    }
  }

  init(): Promise<World> {
    return this.#embedding.init(() => this.#join());
  }

  finalize(): Promise<void> {
    return this.#embedding.finalize();
  }

  /** Only a throw can stop the code, and the program may catch it. So the first exit counts, and at once. */
  exit(code: number): never {
    this.#exit ??= new RankExit(code);
    this.#simulated.fail(this.#exit);
    throw this.#exit;
  }

  #join(): Promise<Embedded> {
    if (this.#joined) {
      return Promise.reject(new MpiError("MPI_ERR_OTHER", "a simulated program can join only one job"));
    }
    this.#joined = true;
    this.#onJoin?.();
    let hasLeft = false;
    const finalize = async (): Promise<void> => {
      hasLeft = true;
      await this.#simulated.finalize();
      this.#announceFinalized();
    };
    return Promise.resolve({
      world: Object.assign(this.#simulated.world, { finalize }),
      isOver: () => hasLeft,
    });
  }
}
