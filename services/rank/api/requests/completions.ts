import { MpiError } from "../../../../lib/errors";
import type { Channel } from "../../messaging/channel";
import { Request } from "../../messaging/request";
import { shown } from "../arguments";
import { WAIT_OPTIONS } from "../known-options";
import type { Abortable } from "../point-to-point/message-types";

/** Requests to wait for. An empty entry is skipped, as MPI_REQUEST_NULL is. */
export type RequestList<T> = readonly (Promise<T> | null | undefined)[];

/** A finished request, and its place in the list. */
export interface Completed<T> {
  /** Clear this entry of the list, or the next wait gives it again. */
  index: number;
  /** What the request resolved with. */
  value: T;
}

/** What a test found. */
export type Tested<T> =
  | {
      /** MPI_Test's flag. */
      done: true;
      /** The result, once `done`. */
      value: T;
    }
  | { done: false; value?: undefined };

interface Watch {
  settled: boolean;
  readonly listeners: Set<() => void>;
}

/** One rank's tests and waits on lists of requests. Any promise may stand in a list. */
export class Completions {
  /** One reaction for each promise, however often it is polled. */
  readonly #watches = new WeakMap<Promise<unknown>, Watch>();

  /** Gives the event loop a turn if `attempt` misses, and backs off as misses add up. */
  poll<T>(
    channel: Channel,
    name: string,
    kind: "test" | "iprobe",
    attempt: () => Promise<T> | undefined,
    missed: T,
  ): Promise<T> {
    const { endpoint } = channel;
    return endpoint.operations.start<T>(name, channel, undefined, (operation) => {
      const hit = attempt();
      if (hit) endpoint.resetBackOff(kind);
      operation.follow(hit ?? endpoint.backOff(kind).then(() => missed));
    });
  }

  test<T>(channel: Channel, name: string, attempt: () => Promise<T> | undefined): Promise<Tested<T>> {
    const found = (): Promise<Tested<T>> | undefined => attempt()?.then((value) => ({ done: true, value }));
    return this.poll(channel, name, "test", found, { done: false });
  }

  /** Waits until a request has settled, and selects from up to `most` of the settled ones. */
  waitSome<T, R>(
    channel: Channel,
    name: string,
    requests: RequestList<T>,
    most: number,
    options: Abortable | undefined,
    select: (settled: Completed<T>[]) => R,
  ): Promise<R> {
    WAIT_OPTIONS.check(name, options, channel.endpoint);
    return channel.endpoint.operations.start(name, channel, options?.signal, (operation) => {
      const ready = this.take(requests, most);
      if (ready) return operation.follow(ready.then(select));
      const list = [...requests];
      const watches = list.filter((request) => request != null).map((request) => this.#watch(request));
      const stop = (): void => watches.forEach(({ listeners }) => listeners.delete(wake));
      const wake = (): void => {
        stop();
        operation.follow(this.take(list, most)!.then(select));
      };
      for (const { listeners } of watches) listeners.add(wake);
      operation.onAbort = (reason) => {
        stop();
        operation.reject(reason);
      };
    });
  }

  /** Up to `most` settled requests, or none for a list with no request. Undefined if all are unfinished. */
  take<T>(requests: RequestList<T>, most: number): Promise<Completed<T>[]> | undefined {
    const active = this.#activeIndices(requests);
    const settled = active.filter((index) => this.#isSettled(requests[index]!)).slice(0, most);
    if (settled.length === 0 && active.length > 0) return undefined;
    return Promise.all(settled.map(async (index) => ({ index, value: await requests[index]! })));
  }

  allSettled(requests: RequestList<unknown>): boolean {
    return this.#activeIndices(requests).filter((index) => !this.#isSettled(requests[index]!)).length === 0;
  }

  #activeIndices(requests: RequestList<unknown>): number[] {
    const list: unknown = requests;
    if (!Array.isArray(list))
      throw new MpiError("MPI_ERR_REQUEST", `expected a list of promises, not ${shown(list)}`);
    return [...requests.keys()].filter((index) => {
      const request: Partial<Promise<unknown>> | null | undefined = requests[index];
      if (request == null || typeof request.then === "function") return request != null;
      throw new MpiError(
        "MPI_ERR_REQUEST",
        `a request is the promise of a call that was not awaited, not ${shown(request)}`,
      );
    });
  }

  #isSettled(request: Promise<unknown>): boolean {
    return request instanceof Request ? request.settled : this.#watch(request).settled;
  }

  #watch(request: Promise<unknown>): Watch {
    const known = this.#watches.get(request);
    if (known) return known;
    const watch: Watch = { settled: false, listeners: new Set() };
    const settle = (): void => {
      watch.settled = true;
      for (const listener of watch.listeners) listener();
    };
    if (request instanceof Request) request.whenSettled(settle);
    else request.then(settle, settle);
    this.#watches.set(request, watch);
    return watch;
  }
}
