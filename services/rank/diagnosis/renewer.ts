import { writeSync } from "node:fs";
import { callMetadata, dial } from "../../../lib/grpc/dial";
import type { Settings } from "../../../lib/settings";
import { timerMs } from "../../../lib/timer";
import {
  CoordinatorServiceClient,
  type RenewRequest,
} from "../../../proto/generated/rankwire/internal/v1/coordinator";
import type { Journal } from "./journal";

export interface LeaseOrders {
  readonly coordinator: string;
  readonly settings: Settings;
  readonly identity: Omit<RenewRequest, "recent" | "stack">;
  readonly journal: SharedArrayBuffer;
  /** The rank notes a turn of its event loop this often. */
  readonly tickSeconds: number;
  /** The rank's own thread. */
  readonly threadId: number;
}

/** Renews the lease of a rank whose event loop is held. It runs in the lease thread. */
export class Renewer {
  readonly #orders: LeaseOrders;
  readonly #journal: Journal;
  #client: CoordinatorServiceClient;
  #failures = 0;

  constructor(orders: LeaseOrders, journal: Journal) {
    this.#orders = orders;
    this.#journal = journal;
    this.#client = dial(CoordinatorServiceClient, orders.coordinator, orders.settings);
  }

  /** Calls `wantsStack` if the coordinator asks for one. */
  renew(stack: RenewRequest["stack"], wantsStack: () => void): void {
    const { coordinator, identity, settings, tickSeconds } = this.#orders;
    const request = { ...identity, recent: this.#journal.recent(), stack };
    const deadline = Date.now() + 4 * tickSeconds * 1000;
    const client = this.#client;
    client.renew(request, callMetadata(settings), { deadline }, (error, response) => {
      this.#failures = error ? this.#failures + 1 : 0;
      if (error && client === this.#client) {
        // A connection to a lost node stays open, and would never reach the coordinator that takes its place.
        this.#client = dial(CoordinatorServiceClient, coordinator, settings);
        client.close();
      }
      if (this.#failures * tickSeconds >= settings.leaseSeconds + settings.joinTimeoutSeconds)
        this.#giveUp(`lost the coordinator at ${coordinator}`);
      else if (!error && response.ended) this.#giveUp(response.ended.detail);
      else if (!error && response.wantsStack) wantsStack();
    });
  }

  /** The job is over, and a rank that never yields would not hear of it, and would compute on as an orphan. */
  #giveUp(cause: string): void {
    const { identity, settings, tickSeconds } = this.#orders;
    const { turns } = this.#journal;
    setTimeout(
      () => {
        if (this.#journal.turns !== turns || !this.#journal.endsWithJob) return;
        try {
          const killing = `rank ${identity.rank} does not yield, and is killed: --grace-seconds gives it longer`;
          writeSync(2, `rankwire: ${cause}\nrankwire: ${killing}\n`);
        } finally {
          process.kill(process.pid, "SIGKILL");
        }
      },
      timerMs(settings.graceSeconds + tickSeconds),
    );
  }
}
