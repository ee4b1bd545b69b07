// A rank's side of `launch` and of a pool: it runs the program's function with the application's input.
import { once } from "node:events";
import { connect, type Socket } from "node:net";
import { fromPayload, toPayload } from "../../services/rank/datatypes/payloads";
import { describeThrown } from "../../lib/describe-thrown";
import { messageOf, MpiError, toFailure } from "../../lib/errors";
import type { Payload } from "../../lib/payload";
import { SELF_CONTEXT } from "../../lib/protocol";
import type { Communicator } from "../../services/rank/api/communicators/communicator";
import { channelOf } from "../../services/rank/api/communicators/state";
import { allocateAlone } from "../../services/rank/construction/child";
import type { Channel } from "../../services/rank/messaging/channel";
import type { Session } from "../../services/rank/session";
import { type CallerAddress, type Hello, CallerMessageKind, receive, send } from "./link";

export type Program<T> = (world: Communicator, input: never) => T | Promise<T>;

/** Contexts are fetched so many at a time, as a trip to the coordinator would double the cost of a call. */
const CONTEXTS_AT_ONCE = 64;

export class CalledRank {
  readonly #session: Session;
  readonly #socket: Socket;
  #takeOrder!: (input: Payload | undefined) => void;
  #order = this.#expectOrder();
  #abandon: (() => void) | undefined;
  #isAbandoned = false;
  #contexts: number[] = [];

  private constructor(session: Session, { port, secret }: CallerAddress) {
    this.#session = session;
    const socket = (this.#socket = connect({ host: "127.0.0.1", port, noDelay: true }));
    // The launcher ends this rank once the application is gone.
    socket.on("error", () => undefined);
    receive(
      socket,
      () => Infinity,
      (kind, payload) => {
        this.#isAbandoned = kind === CallerMessageKind.Abandon;
        if (this.#isAbandoned) this.#abandon?.();
        else this.#takeOrder(kind === CallerMessageKind.Call ? payload : undefined);
      },
    );
    const { rank, settings } = session.endpoint;
    send(
      socket,
      CallerMessageKind.Hello,
      toPayload({ secret, rank, isFaultTolerant: settings.faultTolerant } satisfies Hello),
    );
  }

  /** Runs `program` once, or once for each call of a pool. `caller` is the value of CALLER_VARIABLE. */
  static async run<T>(session: Session, program: Program<T>, caller: string): Promise<T> {
    const address = JSON.parse(caller) as CallerAddress;
    const rank = new CalledRank(session, address);
    try {
      return await (address.isPool ? rank.#serve(program) : rank.#runOnce(program));
    } finally {
      // A large result may still be on its way.
      if (session.failure === undefined && !rank.#socket.destroyed)
        await once(rank.#socket.ref().end(), "finish");
      rank.#socket.unref();
    }
  }

  async #runOnce<T>(program: Program<T>): Promise<T> {
    const result = await this.#call(program, this.#session.world, (await this.#nextOrder())!);
    send(this.#socket, CallerMessageKind.Returned, this.#capture(result));
    return result;
  }

  async #serve<T>(program: Program<T>): Promise<T> {
    const { world, messaging, communicators } = this.#session;
    const pool = await world.dup();
    pool.name = "the pool, which waits for each rank to return";
    let result: T | undefined;
    for (let input; (input = await this.#nextOrder());) {
      if (this.#contexts.length === 0) this.#contexts = await this.#fetchContexts(pool);
      const older = new Set(messaging.channels.values());
      const channel = channelOf(world).openTwin(this.#contexts.pop()!, "world");
      const opened = (): Channel[] =>
        [...messaging.channels.values()].filter((one) => !older.has(one) && one.id !== SELF_CONTEXT);
      const revoke = (): void => {
        const cause = new MpiError(
          "MPI_ERR_REVOKED",
          "the pool's call has failed on another rank, or was aborted",
        );
        for (const one of opened()) one.revoke(cause);
      };
      this.#abandon = revoke;
      if (this.#isAbandoned) revoke();
      let answer: Payload | undefined;
      try {
        result = await this.#call(program, communicators.plain(channel), input);
        const unobserved = messaging.operations.unobservedFailure();
        if (unobserved) throw unobserved.reason;
        answer = this.#capture(result);
      } catch (thrown) {
        if (this.#session.failure) throw thrown;
        send(
          this.#socket,
          CallerMessageKind.Threw,
          toPayload({ message: messageOf(thrown), report: describeThrown(thrown) }),
        );
      }
      // A rank that waits here is in a call, so a peer that waits for it gets the verdict of a deadlock.
      await pool
        .barrier()
        .catch((error: unknown) => (this.#session.failure ? Promise.reject(error as Error) : undefined));
      this.#abandon = undefined;
      if (answer && !this.#isAbandoned) send(this.#socket, CallerMessageKind.Returned, answer);
      else send(this.#socket, CallerMessageKind.Abandoned, toPayload(this.#clearAway(revoke, opened)));
      channel.free();
    }
    return result as T;
  }

  async #fetchContexts(pool: Communicator): Promise<number[]> {
    const asked = Array.from({ length: pool.rank === 0 ? CONTEXTS_AT_ONCE : 0 }, () =>
      allocateAlone(channelOf(pool)),
    );
    return pool.bcast(await Promise.all(asked), { root: 0 });
  }

  /** Frees what a failed call has left. False if something of it still runs. */
  #clearAway(revoke: () => void, opened: () => Channel[]): boolean {
    const { windows, messaging } = this.#session;
    revoke();
    const channels = new Set(opened());
    const isFit = messaging.operations.count === 0;
    for (const window of windows.open) if (channels.delete(window.channel)) windows.dispose(window);
    for (const channel of channels) channel.free();
    this.#session.forgetFailures();
    return isFit;
  }

  #call<T>(program: Program<T>, world: Communicator, input: Payload): Promise<T> {
    return this.#session.reporter.watchProgram(program(world, fromPayload(input) as never));
  }

  #capture(result: unknown): Payload {
    try {
      return toPayload(result);
    } catch (error) {
      if (!(error instanceof MpiError)) throw error;
      throw new MpiError(error.code, `the program's result cannot be sent: ${toFailure(error).detail}`);
    }
  }

  #expectOrder(): Promise<Payload | undefined> {
    return new Promise((resolve) => (this.#takeOrder = resolve));
  }

  /** Only between calls does the socket count as something that may wake the rank. */
  async #nextOrder(): Promise<Payload | undefined> {
    this.#socket.ref();
    const order = await this.#session.reporter.watchProgram(this.#order);
    this.#order = this.#expectOrder();
    this.#socket.unref();
    return order;
  }
}
