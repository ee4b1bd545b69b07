import { createHash } from "node:crypto";
import { Redis } from "ioredis";
import { messageOf, MpiError } from "../../../../lib/errors";
import { keysOf, type Step, STEP_SCRIPT, type StepResult } from "./script";
import type { RedisLocation } from "./url";

const SCRIPT_SHA = createHash("sha1").update(STEP_SCRIPT).digest("hex");
const MAX_RETRY_DELAY_MS = 200;

function retryDelayMs(attempt: number): number {
  return Math.min(2 ** attempt, MAX_RETRY_DELAY_MS);
}

/** Whether Redis itself said no, in a way that waiting will not mend. */
function isRefusal(error: unknown): boolean {
  const { name, message } = error as Error;
  return name === "ReplyError" && !/^(LOADING|BUSY|TRYAGAIN|MASTERDOWN|NOSCRIPT)\b/.test(message);
}

/** One connection to Redis that mends itself. */
export class RedisConnection {
  readonly client: Redis;
  /** Told of each script as it starts. */
  onStep: ((window: string, call: Promise<unknown>) => void) | undefined;
  readonly #shown: string;
  /** Why the last attempt to connect failed, until one succeeds. */
  #trouble: Error | undefined;
  #closed = false;
  /** Each ends the pause of a command that waits to be sent again. */
  readonly #paused = new Set<() => void>();

  constructor({ shown, options }: RedisLocation, timeoutMs: number) {
    this.#shown = shown;
    this.client = new Redis({
      ...options,
      // A command fails as soon as its connection does, and `persist` alone decides what is sent again.
      enableOfflineQueue: false,
      autoResendUnfulfilledCommands: false,
      autoResubscribe: false,
      maxRetriesPerRequest: 0,
      retryStrategy: retryDelayMs,
      // A connection that has gone silent is replaced while there is still time.
      socketTimeout: timeoutMs / 2,
      connectTimeout: timeoutMs / 2,
      disconnectTimeout: 0,
      protocol: 2,
      disableClientInfo: true,
      maintNotifications: "disabled",
    });
    this.client.on("error", (error: Error) => (this.#trouble = error));
    // ioredis takes one error from a socket, but TLS may give several, and an unheard one would end the process.
    const hearSocket = (): unknown => (this.client as Partial<Redis>).stream?.on("error", () => undefined);
    this.client.on("connecting", () => setImmediate(hearSocket));
    this.client.on("ready", () => this.#paused.forEach((resume) => resume()));
    this.client.on("connect", () => (this.#trouble = undefined));
  }

  runStep(step: Step, patienceMs: number): Promise<StepResult> {
    const parameters = [2, ...keysOf(step.window), JSON.stringify(step)] as const;
    const attempt = async (): Promise<unknown> => {
      try {
        return await this.client.evalsha(SCRIPT_SHA, ...parameters);
      } catch (error) {
        if (!messageOf(error).startsWith("NOSCRIPT")) throw error;
        return this.client.eval(STEP_SCRIPT, ...parameters);
      }
    };
    const call = this.persist(attempt, patienceMs) as Promise<StepResult>;
    this.onStep?.(step.window, call);
    return call;
  }

  /** Repeats `attempt`, which must be idempotent. Errors of ioredis hold commands, so none is kept as a cause. */
  persist<T>(attempt: () => Promise<T>, patienceMs: number): Promise<T> {
    return new Promise((resolve, reject) => {
      let expired = false;
      const timer = setTimeout(() => {
        expired = true;
        const cause = this.#trouble
          ? ` (${this.#trouble.message || (this.#trouble as NodeJS.ErrnoException).code!})`
          : "";
        reject(
          this.error(
            `has not answered for ${patienceMs / 1000} s${cause}: check that it runs at that address`,
          ),
        );
      }, patienceMs);
      const repeat = async (): Promise<void> => {
        for (let attempts = 0; !expired; attempts++) {
          try {
            // ioredis reports a refused password or database only as an event, and may go on in database 0.
            if (this.#trouble && isRefusal(this.#trouble)) throw this.#trouble;
            resolve(await attempt());
            return;
          } catch (error) {
            if (this.#closed) throw this.error("is no longer connected");
            if (isRefusal(error))
              throw this.error(`refused us (${messageOf(error)}): check the URL and its settings`);
            await this.#pause(retryDelayMs(attempts));
          }
        }
      };
      repeat()
        .catch(reject)
        .finally(() => clearTimeout(timer));
    });
  }

  error(what: string): MpiError {
    return new MpiError("MPI_ERR_OTHER", `Redis at ${this.#shown} ${what}`);
  }

  close(): void {
    this.#closed = true;
    this.client.disconnect();
    this.#paused.forEach((resume) => resume());
  }

  #pause(limitMs: number): Promise<void> {
    return new Promise((resolve) => {
      const resume = (): void => {
        clearTimeout(timer);
        this.#paused.delete(resume);
        resolve();
      };
      const timer = setTimeout(resume, limitMs);
      this.#paused.add(resume);
    });
  }
}
