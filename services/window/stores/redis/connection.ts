import { createHash } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { messageOf, MpiError } from "../../../../lib/errors";
import { type RedisClient, openClient, retryDelayMs } from "./client";
import { keyOf, PROBE_SCRIPT, type ScriptInput, STEP_SCRIPT, type StepResult } from "./script";
import type { RedisLocation } from "./url";

interface LuaScript {
  readonly source: string;
  readonly sha: string;
}

function scriptOf(source: string): LuaScript {
  return { source, sha: createHash("sha1").update(source).digest("hex") };
}

const STEP = scriptOf(STEP_SCRIPT);
const PROBE = scriptOf(PROBE_SCRIPT);

/** Patience runs out in this many ticks. A suspension of the process, however long, costs only one. */
const PATIENCE_TICKS = 10;

/** What Redis answers during a restart, a failover or a shortage. Redis 6 wraps the errors of scripts in words of its own. */
const PASSING_REPLY =
  /\b(LOADING|BUSY|TRYAGAIN|MASTERDOWN|CLUSTERDOWN|READONLY|NOREPLICAS|NOSCRIPT|OOM|MISCONF)\b/;

function isReply(error: unknown): boolean {
  return (error as Error | undefined)?.name === "ReplyError";
}

/** Whether Redis itself said no, in a way that waiting will not mend. */
function isRefusal(error: unknown): boolean {
  return isReply(error) && !PASSING_REPLY.test(messageOf(error));
}

/** A connection to Redis's primary that mends itself. */
export class RedisConnection {
  readonly client: RedisClient;
  readonly #shown: string;
  /** Why the last attempt to connect failed, until one succeeds. */
  #trouble: NodeJS.ErrnoException | undefined;
  #closed = false;
  #passedProbes = 0;

  constructor(location: RedisLocation, timeoutMs: number) {
    this.#shown = location.shown;
    this.client = openClient(location, timeoutMs);
    this.client.on("error", (error: Error & { lastNodeError?: Error }) => {
      this.#trouble = error.lastNodeError ?? error;
    });
    this.client.on("connect", () => (this.#trouble = undefined));
  }

  runStep(window: string, step: ScriptInput, record: string, patienceMs: number): Promise<StepResult> {
    return this.#run(STEP, [keyOf(window), JSON.stringify(step), record], patienceMs) as Promise<StepResult>;
  }

  /** Resolves once Redis has taken a write, and has published an empty message on `channel`. */
  async probe(channel: string, patienceMs: number): Promise<void> {
    // The keys wander over a Cluster's primaries, and stay with one that fails.
    await this.#run(PROBE, [keyOf(`probe-${this.#passedProbes}`), channel], patienceMs);
    this.#passedProbes++;
  }

  /** Repeats `attempt`, which must be idempotent. Errors of ioredis hold commands, so none is kept as a cause. */
  persist<T>(attempt: () => Promise<T>, patienceMs: number): Promise<T> {
    return new Promise((resolve, reject) => {
      let ticks = 0;
      let lastReply: unknown;
      const timer = setInterval(() => {
        if (++ticks < PATIENCE_TICKS) return;
        clearInterval(timer);
        reject(this.#timeout(patienceMs, lastReply));
      }, patienceMs / PATIENCE_TICKS);
      const repeat = async (): Promise<void> => {
        for (let attempts = 0; ticks < PATIENCE_TICKS; attempts++) {
          try {
            // ioredis reports a refused password or database only as an event, and may go on in database 0.
            if (this.#trouble && isRefusal(this.#trouble)) throw this.#trouble;
            resolve(await attempt());
            break;
          } catch (error) {
            if (this.#closed || isRefusal(error)) {
              reject(this.#closed ? this.error("is no longer connected") : this.#refusal(error));
              break;
            }
            if (isReply(error)) lastReply = error;
            await sleep(retryDelayMs(attempts));
          }
        }
        clearInterval(timer);
      };
      void repeat();
    });
  }

  error(what: string): MpiError {
    return new MpiError("MPI_ERR_OTHER", `Redis at ${this.#shown} ${what}`);
  }

  close(): void {
    this.#closed = true;
    this.client.disconnect();
  }

  /** The first parameter is the script's one key. */
  #run({ source, sha }: LuaScript, parameters: string[], patienceMs: number): Promise<unknown> {
    const attempt = (): Promise<unknown> =>
      this.client.evalsha(sha, 1, ...parameters).catch((error: unknown) => {
        if (!messageOf(error).startsWith("NOSCRIPT")) throw error;
        return this.client.eval(source, 1, ...parameters);
      });
    return this.persist(attempt, patienceMs);
  }

  #refusal(reply: unknown): MpiError {
    const isCluster = /^(MOVED|ASK) /.test(messageOf(reply));
    const advice = isCluster
      ? "it is a Cluster, so write redis+cluster://"
      : "check the URL and its settings";
    return this.error(`refused us (${messageOf(reply)}): ${advice}`);
  }

  #timeout(patienceMs: number, lastReply: unknown): MpiError {
    const time = `${patienceMs / 1000} s`;
    if (this.#trouble === undefined && lastReply !== undefined)
      return this.error(
        `has taken no write for ${time} (${messageOf(lastReply)}): check that it is the primary, and has room`,
      );
    const cause = this.#trouble ? ` (${this.#trouble.message || this.#trouble.code!})` : "";
    return this.error(`has not answered for ${time}${cause}: check that it runs at that address`);
  }
}
