import { BroadcastChannel, type MessagePort, receiveMessageOnPort } from "node:worker_threads";
import { weighed } from "../../datatypes/shared-arrays";

interface Delivery {
  readonly key: string;
  readonly buffer: SharedArrayBuffer;
}

/** The shared arrays that peers have lent to one rank. A buffer reaches another thread only by being posted. */
export class Shelf {
  readonly #prefix: string;
  readonly #index: number;
  readonly #channel: BroadcastChannel;
  readonly #buffers = new Map<string, SharedArrayBuffer>();

  /** `name` is the same for all peers, and for this run of the job alone. */
  constructor(name: string, index: number) {
    this.#prefix = `rankwire/${name}/`;
    this.#index = index;
    this.#channel = new BroadcastChannel(`${this.#prefix}${index}`);
    this.#channel.onmessage = (event) => this.#keep((event as { data: Delivery }).data);
    this.#channel.unref();
  }

  /** Once this returns, the peer's `get` finds the buffer. */
  post(peer: number, id: number, buffer: SharedArrayBuffer): void {
    // Left open, it would hear what other peers post there.
    const channel = new BroadcastChannel(`${this.#prefix}${peer}`);
    channel.postMessage({ key: `${this.#index}/${id}`, buffer } satisfies Delivery);
    channel.close();
  }

  get(peer: number, id: number): SharedArrayBuffer {
    const key = `${peer}/${id}`;
    while (!this.#buffers.has(key))
      this.#keep(receiveMessageOnPort(this.#channel as unknown as MessagePort)!.message as Delivery);
    return this.#buffers.get(key)!;
  }

  forget(peer: number, id: number): void {
    // It may still be on its way, if its only loan was recalled.
    this.get(peer, id);
    this.#buffers.delete(`${peer}/${id}`);
  }

  close(): void {
    this.#channel.close();
    this.#buffers.clear();
  }

  #keep({ key, buffer }: Delivery): void {
    this.#buffers.set(key, weighed(buffer));
  }
}
