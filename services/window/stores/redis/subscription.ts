import type { Redis } from "ioredis";
import { type RedisClient, openSubscriber, retryDelayMs } from "./client";

interface Subscriber {
  onMessage(message: string): void;
  /** Whatever was published before is lost. */
  onSubscribed(): void;
}

/** Listens on one channel, over one connection after another. */
export class Subscription {
  readonly #client: RedisClient;
  readonly #channel: string;
  readonly #listener: Subscriber;
  #subscriber: Redis | undefined;
  #retry: NodeJS.Timeout | undefined;
  #failures = 0;

  constructor(client: RedisClient, channel: string, listener: Subscriber) {
    this.#client = client;
    this.#channel = channel;
    this.#listener = listener;
  }

  /** Subscribes on a new connection. If that fails, now or later, more attempts follow in the background. */
  async renew(): Promise<void> {
    this.close();
    const subscriber = (this.#subscriber = openSubscriber(this.#client));
    const retry = (): void => {
      if (this.#subscriber !== subscriber) return;
      this.close();
      this.#retry = setTimeout(
        () => void this.renew().catch(() => undefined),
        retryDelayMs(this.#failures++),
      );
    };
    try {
      if (subscriber === undefined) throw new Error("no node of the Cluster is known");
      subscriber.on("message", (_channel: string, message: string) => this.#listener.onMessage(message));
      subscriber.once("end", retry);
      await subscriber.connect();
      await subscriber.subscribe(this.#channel);
    } catch (error) {
      retry();
      throw error;
    }
    this.#failures = 0;
    this.#listener.onSubscribed();
  }

  close(): void {
    clearTimeout(this.#retry);
    this.#subscriber?.disconnect();
    this.#subscriber = undefined;
  }
}
