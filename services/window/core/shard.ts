import { toFailure } from "../../../lib/errors";
import { Gatherer } from "../../../lib/rma/gatherer";
import {
  type ExchangeRequest,
  type ExchangeResponse,
  type Hello,
  replyBytes,
} from "../../../lib/rma/messages";
import { jobKey, JobWindows, type ShardLimits, type Usage } from "./job-windows";
import type { Sender } from "./part";
import { malformed } from "./part-memory";
import type { SyncStore } from "./store";

/** The shard's end of one rank's stream. */
export interface RankStream {
  /** The request's bytes are lent until this returns. */
  receive(request: ExchangeRequest): void;
  /** The rank is gone. */
  end(): void;
}

/** One shard of the window service, without its network. It may serve many jobs. */
export class Shard {
  readonly usage: Usage = { bytes: 0, parts: 0 };
  readonly #store: SyncStore;
  readonly #limits: ShardLimits;
  readonly #jobs = new Map<string, JobWindows>();
  /** One for each open stream. */
  readonly #enders = new Set<() => void>();
  readonly #cleanups = new Set<Promise<void>>();

  constructor(store: SyncStore, limits: ShardLimits) {
    this.#store = store;
    this.#limits = limits;
  }

  /** A response's bytes are lent until `send` returns. One with a `failure` is the stream's last. */
  connect(send: (response: ExchangeResponse) => void): RankStream {
    let job: JobWindows | undefined;
    let ended = false;
    const replies = new Gatherer(replyBytes, (gathered) => {
      if (!ended) send({ replies: gathered, failure: undefined });
    });
    const end = (): void => {
      if (ended) return;
      ended = true;
      this.#enders.delete(end);
      // While any rank of the job is left, it can still read the parts of those that are gone.
      if (job && --job.streams === 0) this.#forget(job);
    };
    const sender: Sender = {
      reply: (reply) => {
        if (reply.id !== 0) replies.add(reply);
      },
      expel: (reason) => {
        if (!ended) send({ replies: [], failure: toFailure(reason, "MPI_ERR_INTERN") });
        end();
      },
    };
    const receive = ({ hello, commands }: ExchangeRequest): void => {
      if (ended) return;
      try {
        job ??= this.#admit(hello);
        for (const command of commands) job.submit({ command, sender });
      } catch (error) {
        sender.expel(error);
      }
    };
    this.#enders.add(end);
    return { receive, end };
  }

  /** Ends every stream, which frees every window, and resolves once the store has forgotten them. */
  async close(): Promise<void> {
    for (const end of this.#enders) end();
    await Promise.all(this.#cleanups);
  }

  #admit(hello: Hello | undefined): JobWindows {
    if (hello === undefined) throw malformed("a stream that does not begin with a hello");
    const key = jobKey(hello);
    const job = this.#jobs.get(key) ?? new JobWindows(key, this.#store, this.#limits, this.usage);
    this.#jobs.set(key, job);
    job.streams++;
    return job;
  }

  #forget(job: JobWindows): void {
    this.#jobs.delete(job.key);
    const cleanup = job.discardAll().then(() => void this.#cleanups.delete(cleanup));
    this.#cleanups.add(cleanup);
  }
}
