import { BroadcastChannel, type MessagePort, receiveMessageOnPort } from "node:worker_threads";
import { weighed } from "../../../../lib/shared-arrays";

interface Delivery {
  readonly key: string;
  readonly buffer: SharedArrayBuffer;
}

/** The shared arrays that mates have lent to one rank. A buffer reaches another thread only by being posted. */
export class Shelf {
  readonly #prefix: string;
  readonly #index: number;
  readonly #channel: BroadcastChannel;
  readonly #buffers = new Map<string, SharedArrayBuffer>();

  /** `name` is the same for all mates, and for this run of the job alone. */
  constructor(name: string, index: number) {
    this.#prefix = `rankwire/${name}/`;
    this.#index = index;
    this.#channel = new BroadcastChannel(`${this.#prefix}${index}`);
    this.#channel.onmessage = (event) => this.#keep((event as { data: Delivery }).data);
    this.#channel.unref();
  }

  /** Once this returns, the mate's `get` finds the buffer. */
  post(mate: number, id: number, buffer: SharedArrayBuffer): void {
    // Left open, it would hear what other mates post there.
    const channel = new BroadcastChannel(`${this.#prefix}${mate}`);
    channel.postMessage({ key: `${this.#index}/${id}`, buffer } satisfies Delivery);
    channel.close();
  }

  get(mate: number, id: number): SharedArrayBuffer {
    const key = `${mate}/${id}`;
    while (!this.#buffers.has(key))
      this.#keep(receiveMessageOnPort(this.#channel as unknown as MessagePort)!.message as Delivery);
    return this.#buffers.get(key)!;
  }

  forget(mate: number, id: number): void {
    // It may still be on its way, if its only loan was recalled.
    this.get(mate, id);
    this.#buffers.delete(`${mate}/${id}`);
  }

  close(): void {
    this.#channel.close();
    this.#buffers.clear();
  }

  #keep({ key, buffer }: Delivery): void {
    this.#buffers.set(key, weighed(buffer));
  }
}
