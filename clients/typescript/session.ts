// One Session stream: calls start in the order made, and each is a promise.
import type { Socket } from "node:net";
import { fromFailure, messageOf, MpiError } from "../../lib/errors";
import type { Access } from "../../lib/grpc/access";
import { setIdle } from "../../lib/grpc/own-sockets";
import type { SplicedCall } from "../../lib/grpc/splice/call";
import { openCall } from "../../lib/grpc/splice/client";
import type { GrpcStatus } from "../../lib/grpc/splice/status";
import { gathering } from "../../lib/grpc/splice/whole-messages";
import { clearTimeout, setTimeout } from "../../lib/timer";
import type { CallError } from "../../proto/generated/rankwire/v1/error";
import { SessionRequest, SessionResponse } from "../../proto/generated/rankwire/v1/session";
import { Wakers } from "../../services/rank/diagnosis/wakers";
import { Attachments } from "../../services/rank/gateway/attachments";
import { attachedIn, messagesOf, type Parts } from "../../services/rank/gateway/chunks";

const PATH = "/rankwire.v1.RankService/Session";
const CONNECT_SECONDS = 120;
/** A wait that lasts this long is told to the rank, which looks for deadlocks. */
const REPORT_MS = 200;
const CANCELLED = 1;

export interface Reply {
  readonly response: unknown;
  readonly attachments: Parts;
}

interface Pending {
  readonly signal: AbortSignal | undefined;
  resolve(reply: Reply): void;
  reject(reason: unknown): void;
}

function errorOf({ mpiClass, message }: Pick<CallError, "mpiClass" | "message">): MpiError {
  return fromFailure({ code: mpiClass, detail: message.slice(mpiClass.length + 2) });
}

export class ClientSession {
  readonly #call: SplicedCall;
  readonly #pending = new Map<number, Pending>();
  readonly #wakers = new Wakers();
  #socket: Socket | undefined;
  #lastId = 0;
  #answers = 0;
  #reported: string | undefined;
  #timer: NodeJS.Timeout | undefined;
  #chunks: Uint8Array[] = [];
  #chunkBytes = 0;
  #attaching: { readonly answer: SessionResponse; readonly attachments: Attachments } | undefined;
  #ending: MpiError | undefined;

  constructor(address: string, access: Access) {
    const onEnd = ({ details }: GrpcStatus): void => {
      const mpiClass = /^MPI_ERR_\w+/.exec(details)?.[0];
      const lost = new MpiError("MPI_ERR_PROC_FAILED", `lost the rank at ${address}: ${details}`);
      this.close(mpiClass ? errorOf({ mpiClass, message: details }) : lost);
    };
    const onMessage = gathering((bytes) => this.#read(bytes));
    const onConnected = (socket: Socket): void => void (this.#socket = socket);
    this.#call = openCall({ address, path: PATH, patienceSeconds: CONNECT_SECONDS }, access, {
      onConnected,
      onMessage,
      onEnd,
    });
    this.#post({ call: { $case: "waiting", value: { progress: undefined, site: "", mayWake: false } } });
  }

  /** The attachments are lent until the promise settles. */
  async start(request: Partial<SessionRequest>, attachments: Parts, signal?: AbortSignal): Promise<Reply> {
    if (this.#ending) throw this.#ending;
    signal?.throwIfAborted();
    const id = ++this.#lastId;
    try {
      this.#post({ ...request, id }, attachments);
    } catch (thrown) {
      const detail = `a rank, tag, count or offset is no whole number from 0: ${messageOf(thrown)}`;
      throw new MpiError("MPI_ERR_ARG", detail);
    }
    const cancel = (): void => this.#post({ id, call: { $case: "cancel", value: {} } });
    signal?.addEventListener("abort", cancel);
    if (this.#socket) setIdle(this.#socket, false);
    this.#timer ??= setTimeout(() => void this.#report(), REPORT_MS).unref();
    try {
      return await new Promise((resolve, reject) => this.#pending.set(id, { signal, resolve, reject }));
    } finally {
      signal?.removeEventListener("abort", cancel);
      if (this.#socket && this.#pending.size === 0) setIdle(this.#socket, true);
    }
  }

  close(ending = new MpiError("MPI_ERR_OTHER", "the client is closed: make every call before that")): void {
    this.#ending ??= ending;
    this.#call.end();
    this.#wakers.close();
    clearTimeout(this.#timer);
    for (const pending of this.#pending.values()) pending.reject(this.#ending);
    this.#pending.clear();
  }

  #post(fields: Partial<SessionRequest>, arrays: Parts = []): void {
    const attachments = arrays.map(({ length }) => length);
    const request = { id: 0, headers: [], call: undefined, memoryFile: undefined, ...fields, attachments };
    for (const parts of messagesOf(request.id, SessionRequest.encode(request).finish(), arrays))
      this.#call.send({ writeHead: (_, offset) => offset, body: () => parts, sent: () => undefined });
  }

  /** Tells the rank that this process waits, and whether anything but an answer can wake it. */
  async #report(): Promise<void> {
    const progress = this.#answers + this.#lastId;
    const mayGiveUp = [...this.#pending.values()].some(({ signal }) => signal !== undefined);
    if (this.#pending.size > 0 && !mayGiveUp) {
      const mayWake = (await this.#wakers.list()).length > 0;
      const report = `${progress} ${mayWake}`;
      if (report !== this.#reported && progress === this.#answers + this.#lastId) {
        this.#reported = report;
        const value = { progress: { $case: "answers", value: this.#answers }, site: "", mayWake } as const;
        this.#post({ call: { $case: "waiting", value } });
      }
    }
    this.#timer = undefined;
    if (this.#pending.size > 0) this.#timer = setTimeout(() => void this.#report(), REPORT_MS).unref();
  }

  #read(bytes: Buffer): void {
    if (this.#attaching) {
      const { answer, attachments } = this.#attaching;
      attachments.add(attachedIn([bytes], bytes.length));
      if (!attachments.isComplete) return;
      this.#attaching = undefined;
      return this.#settle(answer, attachments.arrays);
    }
    const answer = SessionResponse.decode(bytes);
    const { id, result, attachments: sizes } = answer;
    if (result?.$case === "chunk") {
      this.#chunks.push(result.value.data);
      if ((this.#chunkBytes += result.value.data.length) < result.value.totalBytes) return;
      this.#chunkBytes = 0;
      return this.#read(Buffer.concat(this.#chunks.splice(0)));
    }
    if (sizes.length === 0) return this.#settle(answer, []);
    const arrays = sizes.map((size) => Buffer.allocUnsafeSlow(size));
    this.#attaching = { answer, attachments: new Attachments(id, sizes, arrays) };
  }

  #settle({ id, result }: SessionResponse, attachments: Parts): void {
    const pending = this.#pending.get(id);
    this.#pending.delete(id);
    this.#answers++;
    if (result?.$case !== "error") pending?.resolve({ response: result?.value, attachments });
    else pending?.reject(result.value.status === CANCELLED ? pending.signal?.reason : errorOf(result.value));
  }
}
