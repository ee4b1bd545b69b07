import { status } from "@grpc/grpc-js";
import { BufferPool } from "../../../lib/buffer-pool";
import type { Settings } from "../../../lib/settings";
import { after } from "../../../lib/timer";
import type { Session } from "../session";
import { type ClientCall, dispatch } from "./dispatch";
import { StatusError } from "./errors";
import { Generation } from "./generation";
import type { SizedResponse } from "./ledger";
import { Load } from "./load";

/** How long a call waits for the world, which often is only a moment from forming. */
const FORMING_WAIT_SECONDS = 2;

/** A rank as its clients see it. It outlasts the generations that it serves, one at a time. */
export class Gateway {
  readonly settings: Settings;
  readonly load: Load;
  /** For attachments. */
  readonly pool: BufferPool;
  /** Why there is no world, for the calls that come meanwhile. */
  absence = "it is waiting for the coordinator and the other ranks";
  #current: Generation | undefined;
  readonly #awaiting = new Set<(generation: Generation) => void>();

  constructor(settings: Settings) {
    this.settings = settings;
    this.load = new Load(settings);
    this.pool = new BufferPool(settings.scratchBytes);
  }

  /** Serves a session until its end. */
  attach(session: Session, { servesProgram = false } = {}): Generation {
    const generation = (this.#current = new Generation(session, this.settings, servesProgram));
    void generation.ended.then((failure) => {
      // No other generation will come for a program, so its later calls should learn how this one ended.
      if (this.#current === generation && !servesProgram) this.#current = undefined;
      this.absence = `generation ${generation.id} ${failure ? `failed with ${failure.message}` : "has finalized"}`;
    });
    for (const proceed of this.#awaiting) proceed(generation);
    this.#awaiting.clear();
    return generation;
  }

  async formed(): Promise<Generation> {
    if (this.#current) return this.#current;
    return new Promise((resolve, reject) => {
      this.#awaiting.add(resolve);
      after(FORMING_WAIT_SECONDS, () => {
        if (!this.#awaiting.delete(resolve)) return;
        const detail = `this rank has no world at present (${this.absence}): retry once its health is SERVING`;
        reject(new StatusError("MPI_ERR_PENDING", detail, status.UNAVAILABLE));
      });
    });
  }

  /** Every call of every client passes here, plain or in a session, and reaches the library before this returns. */
  call(generation: Generation, call: ClientCall): Promise<SizedResponse> {
    const { observer } = generation.session;
    const start = (): Promise<SizedResponse> => dispatch(generation, call, this);
    return observer?.forClient?.(call.header("traceparent"), start) ?? start();
  }
}
