// A replayed message has the size that its line declares, but carries only what its receiver must pay for it.
// So the production matcher sees every message, and a trace of terabytes needs no memory for them.
import { LinkedList } from "../../lib/linked-list";
import type { Communicator } from "../../services/rank/api/communicators/communicator";
import { type SendManner, termsOf } from "../engine/terms";
import type { VirtualRank } from "../engine/virtual-rank";
import type { Platform } from "../platform/platform";

/** Undefined is a wildcard, and null the null peer. */
export interface Ends {
  readonly source: number | null | undefined;
  readonly dest: number | null;
  readonly tag: number | undefined;
}

export interface ReplayRequest extends Ends {
  readonly kind: "send" | "receive";
  /** Gives what completing it costs. */
  readonly done: Promise<number>;
}

function keyOf({ source, dest, tag }: Ends): string {
  return `${source ?? "*"} ${dest ?? "*"} ${tag ?? "*"}`;
}

/** One rank's sends and receives, which a trace names by their source, destination and tag. */
export class Requests {
  /** Those that have not been matched and moved yet. */
  readonly unsettled = new Set<ReplayRequest>();
  readonly #world: Communicator;
  readonly #rank: VirtualRank;
  readonly #platform: Platform;
  readonly #kept = new Map<string, LinkedList<ReplayRequest>>();
  /** A test or a waitAny may complete a request here that did not complete in the traced run. */
  readonly #takenEarly = new Set<string>();
  #misses = 0;

  constructor(world: Communicator, rank: VirtualRank, platform: Platform) {
    this.#world = world;
    this.#rank = rank;
    this.#platform = platform;
  }

  send(manner: SendManner, dest: number | null, tag: number, bytes: number): ReplayRequest {
    const terms = termsOf(this.#platform, manner, bytes);
    // As in SimGrid, the receiver pays when it waits, and not when the message comes.
    this.#rank.declaredTerms = { ...terms, receiverSeconds: 0 };
    const fee = Float64Array.of(terms.receiverSeconds);
    // Unlike `bsend`, `send` waits while the buffer is full, which bounds how far a sender runs ahead.
    const detaching = fee.byteLength < this.#platform.sendIsDetachedThresh ? "send" : "bsend";
    const sent = this.#world[terms.detached ? detaching : "ssend"](fee, { dest, tag });
    return this.#track("send", { source: this.#world.rank, dest, tag }, sent, () => 0);
  }

  receive(source: Ends["source"], tag: Ends["tag"]): ReplayRequest {
    const received = this.#world.recv<Float64Array | undefined>({ source, tag });
    return this.#track(
      "receive",
      { source, dest: this.#world.rank, tag },
      received,
      ({ data }) => data?.[0] ?? 0,
    );
  }

  /** Waits for a blocking request, and holds any other for a later wait. */
  follow(request: ReplayRequest, blocking: boolean): Promise<void> | undefined {
    if (blocking) return this.finish(request);
    const key = keyOf(request);
    const queue = this.#kept.get(key) ?? new LinkedList();
    this.#kept.set(key, queue);
    queue.push(request);
    // If the job fails first, nothing will wait for it.
    request.done.catch(() => undefined);
    return undefined;
  }

  async finish(request: ReplayRequest): Promise<void> {
    this.#rank.clock.chargeOverhead(await request.done);
  }

  knows(ends: Ends): boolean {
    return this.#kept.has(keyOf(ends)) || this.#takenEarly.has(keyOf(ends));
  }

  wait(ends: Ends): Promise<void> | undefined {
    const request = this.#take(keyOf(ends));
    return request && this.finish(request);
  }

  waitAll(): Promise<unknown> {
    const requests = [...this.#kept.values()].flatMap((queue) => queue.toArray());
    this.#kept.clear();
    return Promise.all(requests.map((request) => this.finish(request)));
  }

  async waitAny(): Promise<void> {
    const oldest = [...this.#kept].map(([key, queue]) => queue.head!.value.done.then(() => key));
    if (oldest.length > 0) await this.#takeEarly(await Promise.race(oldest));
  }

  /** In SimGrid's replay the time passes first, so that a hit costs it too. */
  async test(ends: Ends): Promise<void> {
    const key = keyOf(ends);
    const request = this.#kept.get(key)?.head?.value;
    if (request === undefined) return;
    await this.#rank.clock.backOff(this.#misses + 1, "test");
    const isSettled = !this.unsettled.has(request);
    this.#misses = isSettled ? 0 : this.#misses + 1;
    if (isSettled) await this.#takeEarly(key);
  }

  #takeEarly(key: string): Promise<void> {
    this.#takenEarly.add(key);
    return this.finish(this.#take(key)!);
  }

  #take(key: string): ReplayRequest | undefined {
    const queue = this.#kept.get(key);
    if (queue?.size === 1) this.#kept.delete(key);
    return queue?.shift();
  }

  #track<T>(
    kind: ReplayRequest["kind"],
    { source, dest, tag }: Ends,
    call: Promise<T>,
    feeOf: (result: T) => number,
  ): ReplayRequest {
    const done = call.then((result) => {
      this.unsettled.delete(request);
      return feeOf(result);
    });
    const request: ReplayRequest = { kind, source, dest, tag, done };
    this.unsettled.add(request);
    return request;
  }
}
