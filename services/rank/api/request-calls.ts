import { MpiError } from "../../../lib/errors";
import type { Channel } from "../messaging/channel";
import type { Work } from "../ports/clock";
import { shown } from "./arguments";
import type { Completed, RequestList, Tested } from "./requests/completions";
import { WAIT_OPTIONS, warnOfOptions, WORK_OPTIONS } from "./known-options";
import type { Abortable } from "./point-to-point/message-types";
import { PersistentRequest, stillActiveError } from "./requests/persistent-request";
import type { Runtime } from "./runtime";

function checkWork(work: Work | undefined): Work {
  const amounts = [work?.flops, work?.seconds].filter((amount) => amount !== undefined);
  if (amounts.length > 0 && amounts.every((amount) => Number.isFinite(amount) && amount >= 0)) return work!;
  throw new MpiError("MPI_ERR_ARG", `compute takes { flops } or { seconds }, at least 0, not ${shown(work)}`);
}

function checkPersistent(requests: unknown): void {
  if (Array.isArray(requests) && requests.every((request) => request instanceof PersistentRequest)) return;
  throw new MpiError(
    "MPI_ERR_REQUEST",
    `startAll takes a list of what sendInit, recvInit and the other Init calls give, not ${shown(requests)}`,
  );
}

/**
 * The calls on requests, which are the promises of other calls. They take requests of any communicator.
 * A settled promise stays settled, so clear its entry before passing the list again. A request that failed
 * fails the call that finds it. `await` is MPI_Wait, and `Promise.all` is MPI_Waitall.
 */
export class RequestCalls {
  /** @internal */
  readonly runtime: Runtime;
  /** @internal */
  readonly channel: Channel;

  /** @internal */
  constructor(runtime: Runtime, channel: Channel) {
    this.runtime = runtime;
    this.channel = channel;
  }

  /** MPI_Wtime: seconds since a moment in the past, which differs between ranks. Virtual in a simulation. */
  wtime(): number {
    return this.channel.endpoint.clock.now();
  }

  /** Declares work, as SMPI_SAMPLE_FLOPS does. A simulation lets its time pass; a real job goes on at once. */
  compute(work: Work): Promise<void>;
  compute(work: Work, ignored?: unknown): Promise<void> {
    warnOfOptions("compute", ignored, this.channel.endpoint);
    const { clock, operations } = this.channel.endpoint;
    return operations.start<undefined>("compute", this.channel, undefined, (operation) => {
      const checked = checkWork(work);
      WORK_OPTIONS.check("compute", work, this.channel.endpoint);
      // An observer must see the call begin before its time has passed.
      operation.observe();
      if (clock.compute) void clock.compute(checked).then(() => operation.resolve(undefined));
      else operation.resolve(undefined);
    });
  }

  /** MPI_Test. A miss gives the event loop a turn, and more as misses add up, so a loop may poll. */
  test<T>(request: Promise<T>): Promise<Tested<T>>;
  test<T>(request: Promise<T>, ignored?: unknown): Promise<Tested<T>> {
    return this.#test("test", ignored, () =>
      this.runtime.completions.take([request], 1)?.then(([first]) => first?.value as T),
    );
  }

  /** MPI_Testany: the first finished request. The value is undefined for a list with no request. */
  testany<T>(requests: RequestList<T>): Promise<Tested<Completed<T> | undefined>>;
  testany<T>(requests: RequestList<T>, ignored?: unknown): Promise<Tested<Completed<T> | undefined>> {
    return this.#test("testany", ignored, () =>
      this.runtime.completions.take(requests, 1)?.then(([first]) => first),
    );
  }

  /** MPI_Testall: every result, once all have finished. */
  testall<const List extends RequestList<unknown>>(
    requests: List,
  ): Promise<Tested<{ -readonly [I in keyof List]: Awaited<List[I]> }>>;
  testall(requests: RequestList<unknown>, ignored?: unknown): Promise<Tested<unknown[]>> {
    return this.#test("testall", ignored, () =>
      // eslint-disable-next-line @typescript-eslint/await-thenable -- an empty entry stays empty
      this.runtime.completions.allSettled(requests) ? Promise.all(requests) : undefined,
    );
  }

  /** MPI_Testsome: the finished requests, which may be none. */
  testsome<T>(requests: RequestList<T>): Promise<Completed<T>[]>;
  testsome<T>(requests: RequestList<T>, ignored?: unknown): Promise<Completed<T>[]> {
    warnOfOptions("testsome", ignored, this.channel.endpoint);
    const { completions } = this.runtime;
    return completions.poll(this.channel, "testsome", "test", () => completions.take(requests, Infinity), []);
  }

  /** MPI_Waitany: the first request to finish, or undefined for a list with no request. */
  waitany<T>(requests: RequestList<T>, options?: Abortable): Promise<Completed<T> | undefined> {
    WAIT_OPTIONS.check("waitany", options, this.channel.endpoint);
    return this.runtime.completions.waitSome(
      this.channel,
      "waitany",
      requests,
      1,
      options?.signal,
      ([first]) => first,
    );
  }

  /** MPI_Waitsome: waits for one request, and gives all that have finished by then. */
  waitsome<T>(requests: RequestList<T>, options?: Abortable): Promise<Completed<T>[]> {
    WAIT_OPTIONS.check("waitsome", options, this.channel.endpoint);
    return this.runtime.completions.waitSome(
      this.channel,
      "waitsome",
      requests,
      Infinity,
      options?.signal,
      (all) => all,
    );
  }

  /** MPI_Startall: starts the requests in order, and gives their results. If one is active, none is started. */
  startAll<const List extends readonly PersistentRequest<unknown>[]>(
    requests: List,
    options?: Abortable,
  ): Promise<{ -readonly [I in keyof List]: List[I] extends PersistentRequest<infer T> ? T : never }>;
  startAll(requests: readonly PersistentRequest<unknown>[], options?: Abortable): Promise<unknown[]> {
    return this.channel.endpoint.operations.start("startAll", this.channel, options?.signal, (operation) => {
      checkPersistent(requests);
      WAIT_OPTIONS.check("startAll", options, this.channel.endpoint);
      if (requests.some(({ active }) => active) || new Set(requests).size < requests.length)
        throw stillActiveError();
      const started = requests.map((request) => request.start({ signal: options?.signal }));
      // Each request answers the signal itself, and their arrays are lent until the last has ended.
      operation.onAbort = () => undefined;
      operation.follow(Promise.allSettled(started).then(() => Promise.all(started)));
    });
  }

  #test<T>(name: string, ignored: unknown, attempt: () => Promise<T> | undefined): Promise<Tested<T>> {
    warnOfOptions(name, ignored, this.channel.endpoint);
    const found = (): Promise<Tested<T>> | undefined => attempt()?.then((value) => ({ done: true, value }));
    return this.runtime.completions.poll(this.channel, name, "test", found, { done: false });
  }
}
