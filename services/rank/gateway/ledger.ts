import { MpiError } from "../../../lib/errors";
import { LinkedList, type ListNode } from "../../../lib/linked-list";
import type { Settings } from "../../../lib/settings";
import type { Flight } from "./flight";

/** A call's response, and about what it takes in memory. */
export interface SizedResponse {
  readonly response: unknown;
  readonly sizeBytes: number;
  /** The arrays that travel behind the response. */
  readonly attachments?: readonly Uint8Array[];
}

export interface Attempt {
  readonly flight: Flight<SizedResponse>;
  /** The call took a place in an order, so even its failure must not let it start again. */
  readonly tookPlace: boolean;
}

interface RememberedCall {
  readonly id: string;
  /** What a retry must repeat, such as `allreduce on the world`. */
  readonly call: string;
  running: Flight<SizedResponse> | undefined;
  result?: Promise<SizedResponse> | undefined;
  sizeBytes: number;
  kept?: ListNode<RememberedCall>;
}

/** The calls that have a request ID: the running ones, and the latest that have ended. */
export class Ledger {
  readonly #limits: Pick<Settings, "maxRequestIds" | "rememberedBytes">;
  readonly #entries = new Map<string, RememberedCall>();
  readonly #ended = new LinkedList<RememberedCall>();
  /** Those of them whose result is still here. An ID outlasts a large result, so that a late retry is refused. */
  readonly #kept = new LinkedList<RememberedCall>();
  #keptBytes = 0;

  constructor(limits: Pick<Settings, "maxRequestIds" | "rememberedBytes">) {
    this.#limits = limits;
  }

  /** Waits for the call of this ID, which `start` begins at once if there is none. */
  join(id: string, call: string, signal: AbortSignal, start: () => Attempt): Promise<SizedResponse> {
    const entry = this.#entries.get(id) ?? this.#open(id, call, start());
    const named = `request ID ${JSON.stringify(id)}`;
    if (entry.call !== call) {
      const detail = `${named} belongs to ${entry.call}, but this is ${call}: give each call an ID of its own`;
      throw new MpiError("MPI_ERR_REQUEST", detail);
    }
    const { running, result } = entry;
    if (running?.isWithdrawn) {
      return running.result.catch(() => {
        signal.throwIfAborted();
        return this.join(id, call, signal, start);
      });
    }
    if (running) return running.wait(signal);
    if (result) return result;
    throw new MpiError(
      "MPI_ERR_REQUEST",
      `the call with ${named} has ended, and newer results have displaced its own: ` +
        "retry sooner, or raise RANKWIRE_REMEMBERED_BYTES",
    );
  }

  #open(id: string, call: string, { flight, tookPlace }: Attempt): RememberedCall {
    const entry: RememberedCall = { id, call, running: flight, sizeBytes: 0 };
    this.#entries.set(id, entry);
    flight.result.then(
      ({ sizeBytes }) => this.#remember(entry, sizeBytes),
      () => (tookPlace ? this.#remember(entry, 0) : this.#entries.delete(id)),
    );
    return entry;
  }

  #remember(entry: RememberedCall, sizeBytes: number): void {
    entry.result = entry.running!.result;
    entry.running = undefined;
    entry.kept = this.#kept.push(entry);
    this.#keptBytes += entry.sizeBytes = sizeBytes;
    this.#ended.push(entry);
    // The newest result stays whatever its size, as it is the one that a retry most likely wants.
    while (this.#keptBytes > this.#limits.rememberedBytes && this.#kept.size > 1)
      this.#dropResult(this.#kept.head!.value);
    if (this.#ended.size <= this.#limits.maxRequestIds) return;
    const oldest = this.#ended.shift()!;
    this.#dropResult(oldest);
    this.#entries.delete(oldest.id);
  }

  #dropResult(entry: RememberedCall): void {
    this.#keptBytes -= entry.sizeBytes;
    entry.kept?.remove();
    entry.result = undefined;
    entry.sizeBytes = 0;
  }
}
