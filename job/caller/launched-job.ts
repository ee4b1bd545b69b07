// The application's side of one job: the launcher in a child process, and a link to each rank.
import { type ChildProcess, spawn } from "node:child_process";
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { type AddressInfo, createServer, type Socket } from "node:net";
import { join } from "node:path";
import { fromPayload } from "../../services/rank/datatypes/payloads";
import { type Failure, fromFailure, MpiError } from "../../lib/errors";
import { isAuthorized } from "../../lib/grpc/access";
import type { Payload } from "../../lib/payload";
import { CALLER_VARIABLE, type CallerAddress, type Hello, CallerMessageKind, receive, send } from "./link";
import type { LaunchPlan } from "./options";

const LAUNCHER = join(__dirname, "..", "..", "cli", "launch", "called-main.js");
const MOST_HELLO_BYTES = 256;

export interface JobListener {
  onHello(rank: number): void;
  onMessage(rank: number, kind: CallerMessageKind, payload: Payload): void;
  onGone(rank: number): void;
}

export class LaunchedJob {
  /** Resolves once the launcher has exited and the ranks' messages are read, with the job's failure if it has one. */
  readonly ended: Promise<MpiError | undefined>;
  /** As its ranks say. */
  isFaultTolerant = false;
  readonly #server = createServer({ noDelay: true }, (socket) => this.#admit(socket));
  readonly #secret = randomBytes(32).toString("base64url");
  /** Strangers, and ranks that have yet to say hello. */
  readonly #callers = new Set<Socket>();
  readonly #ranks = new Map<number, Socket>();
  readonly #plan: LaunchPlan;
  readonly #listener: JobListener;
  #launcher: ChildProcess | undefined;
  #isStopped = false;
  #isHeld = true;

  constructor(plan: LaunchPlan, isPool: boolean, listener: JobListener) {
    this.#plan = plan;
    this.#listener = listener;
    this.ended = this.#run(isPool).finally(() => {
      this.#server.close();
      for (const socket of [...this.#callers, ...this.#ranks.values()]) socket.destroy();
    });
  }

  send(rank: number, kind: CallerMessageKind, payload?: Payload): void {
    const socket = this.#ranks.get(rank);
    if (socket) send(socket, kind, payload);
  }

  sendToAll(kind: CallerMessageKind, payload?: Payload): void {
    for (const socket of this.#ranks.values()) send(socket, kind, payload);
  }

  /** The launcher takes the loss of its parent for a SIGTERM, also when that is killed outright. */
  stop(): void {
    this.#isStopped = true;
    if (this.#launcher?.connected) this.#launcher.disconnect();
  }

  /** Whether the job keeps the application's event loop alive. */
  hold(isHeld: boolean): void {
    this.#isHeld = isHeld;
    this.#launcher?.[isHeld ? "ref" : "unref"]();
  }

  async #run(isPool: boolean): Promise<MpiError | undefined> {
    await once(this.#server.listen({ host: "127.0.0.1", port: 0, exclusive: true }), "listening");
    this.#server.unref();
    if (this.#isStopped) return undefined;
    const address: CallerAddress = {
      port: (this.#server.address() as AddressInfo).port,
      secret: this.#secret,
      isPool,
    };
    const { argv, cwd, env } = this.#plan;
    const launcher = (this.#launcher = spawn(process.execPath, [LAUNCHER, ...argv], {
      cwd,
      env: { ...env, [CALLER_VARIABLE]: JSON.stringify(address) },
      stdio: ["ignore", "inherit", "inherit", "ipc"],
      // Outside the application's process group, the job does not get the signals that are meant for that.
      detached: process.platform !== "win32",
    }));
    let failure: Failure | undefined;
    launcher.on("message", (message: Failure) => (failure = message));
    launcher.channel?.unref();
    this.hold(this.#isHeld);
    try {
      const [code, signal] = (await once(launcher, "exit")) as [number | null, string | null];
      launcher.channel?.ref();
      if (launcher.connected) await once(launcher, "disconnect");
      if (code !== 0)
        return fromFailure(
          failure ?? {
            code: "MPI_ERR_PROC_FAILED",
            detail: `the job's launcher ended with ${signal ?? `code ${code!}`}`,
          },
        );
    } catch (cause) {
      return new MpiError("MPI_ERR_OTHER", `cannot start the job's launcher: ${(cause as Error).message}`, {
        cause,
      });
    }
    await Promise.all(
      [...this.#ranks.values()].map(
        (socket) => new Promise((resolve) => socket.ref().once("close", resolve)),
      ),
    );
    return undefined;
  }

  #admit(socket: Socket): void {
    let rank: number | undefined;
    this.#callers.add(socket.unref());
    socket.on("error", () => undefined);
    socket.once("close", () => {
      this.#callers.delete(socket);
      if (rank === undefined || this.#ranks.get(rank) !== socket) return;
      this.#ranks.delete(rank);
      this.#listener.onGone(rank);
    });
    receive(
      socket,
      () => (rank === undefined ? MOST_HELLO_BYTES : Infinity),
      (kind, payload) => {
        if (rank !== undefined) return this.#listener.onMessage(rank, kind, payload);
        const hello = fromPayload(payload) as Hello;
        if (
          kind !== CallerMessageKind.Hello ||
          !isAuthorized({ token: this.#secret }, `Bearer ${hello.secret}`)
        )
          throw new Error("a stranger");
        this.isFaultTolerant = hello.isFaultTolerant;
        this.#callers.delete(socket);
        this.#ranks.set((rank = hello.rank), socket);
        this.#listener.onHello(rank);
      },
    );
  }
}
