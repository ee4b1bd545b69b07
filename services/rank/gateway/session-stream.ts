import { MpiError } from "../../../lib/errors";
import { LinkedList } from "../../../lib/linked-list";
import { RankServiceService } from "../../../proto/generated/rankwire/v1/rank_service";
import {
  type MemoryFile,
  SessionRequest,
  SessionResponse,
} from "../../../proto/generated/rankwire/v1/session";
import { Attachments } from "./attachments";
import type { CallName } from "./calls/call";
import { admitComing, Assembly, attachedIn, messagesOf, type Parts } from "./chunks";
import { type Decoded, decodeRequest } from "./decode-request";
import { messageLimitBytes } from "./dispatch";
import { cancelled, toCallError } from "./errors";
import type { Gateway } from "./gateway";
import type { Generation } from "./generation";
import type { SizedResponse } from "./ledger";
import { isReachable, transfer } from "./memory-file";
import { type ServerCallListener, joined, type ServerCall } from "./server-call";

/** With this much of its answers unread, a session reads no more calls until the client catches up. */
const MAX_UNREAD_BYTES = 256 * 2 ** 20;

/** About what an answer takes in the queue, or an attachment in memory, beyond its data. */
const OVERHEAD_BYTES = 1024;

interface Unread {
  readonly messages: Iterator<Parts, void>;
  readonly sizeBytes: number;
  /** The request's attachments, which the answer may still refer to. */
  readonly reusable: Parts;
}

function decode(bytes: Buffer): Decoded<SessionRequest> {
  return decodeRequest(bytes, RankServiceService.session.path, (input) => SessionRequest.decode(input));
}

/** An answer, with what travels behind it or has gone to the client's memory file. */
interface SessionReply extends Omit<SizedResponse, "response"> {
  readonly result: SessionResponse["result"];
  readonly inMemoryFile?: boolean;
}

/** Serializes only when the answer's turn has come. */
function* messagesFor(
  id: number,
  { result, attachments = [], inMemoryFile = false }: SessionReply,
): Generator<Parts, void> {
  const response = { id, result, attachments: attachments.map(({ length }) => length), inMemoryFile };
  yield* messagesOf(id, SessionResponse.encode(response).finish(), inMemoryFile ? [] : attachments);
}

function replyTo(name: CallName, answer: SizedResponse, file: MemoryFile | undefined): SessionReply {
  const { response, attachments = [] } = answer;
  if (file && attachments.length > 0) transfer(file, "write", attachments);
  const inMemoryFile = !!file && (name === "info" ? isReachable(file) : attachments.length > 0);
  return { ...answer, result: { $case: name, value: response } as never, inMemoryFile };
}

/** One Session call: it starts requests in the order in which they come, and answers each as it ends. */
export class SessionStream implements ServerCallListener {
  readonly #gateway: Gateway;
  readonly #call: ServerCall;
  /** Messages that wait for the world to form, or for the client to read its answers. */
  readonly #held = new LinkedList<{ parts: Parts; sizeBytes: number }>();
  readonly #unanswered = new Map<number, AbortController>();
  readonly #unread = new LinkedList<Unread>();
  #unreadBytes = 0;
  #answers = 0;
  #generation: Generation | "forming" | undefined;
  #assembly: Assembly | undefined;
  /** The request whose attachments are coming. `finish` starts it, or only lets go of it. */
  #attaching: { readonly attachments: Attachments; finish(starts: boolean): void } | undefined;
  #hasEnded = false;
  #isClosed = false;

  constructor(gateway: Gateway, call: ServerCall) {
    this.#gateway = gateway;
    this.#call = call;
  }

  onMessage(parts: Parts, sizeBytes: number): void {
    this.#held.push({ parts, sizeBytes });
    if (this.#generation === undefined) {
      this.#generation = "forming";
      this.#gateway.formed().then(
        (generation) => {
          this.#generation = generation;
          this.#advance();
        },
        (thrown: unknown) => this.#call.fail(thrown),
      );
    }
    this.#advance();
  }

  onEnd(): void {
    this.#hasEnded = true;
    this.#advance();
  }

  onDrain(): void {
    this.#advance();
  }

  onClose(): void {
    this.#isClosed = true;
    this.#assembly?.close();
    this.#attaching?.finish(false);
    this.#attaching = undefined;
    const reason = cancelled();
    for (const leaving of this.#unanswered.values()) leaving.abort(reason);
  }

  /** Reads what may be read, writes what may be written, and ends the stream once all is done. */
  #advance(): void {
    try {
      const generation = this.#generation;
      this.#flush();
      while (typeof generation === "object" && this.#held.size > 0 && this.#unreadBytes <= MAX_UNREAD_BYTES) {
        if (this.#isClosed) return;
        const { parts, sizeBytes } = this.#held.shift()!;
        this.#read(generation, parts, sizeBytes);
        this.#flush();
      }
      if (this.#isClosed) return;
      this.#call.setPaused(this.#held.size > 0);
      if (!this.#hasEnded || this.#held.size > 0) return;
      this.#assembly?.add(this.#assembly.id, undefined);
      this.#attaching?.attachments.add(undefined);
      if (this.#unanswered.size + this.#unread.size === 0) this.#call.end();
    } catch (thrown) {
      this.#call.fail(thrown);
    }
  }

  #read(generation: Generation, parts: Parts, sizeBytes: number): void {
    if (this.#attaching) return this.#readAttached(parts, sizeBytes);
    const decoded = decode(joined(parts));
    const { id, call } = decoded.request;
    const chunk = call?.$case === "chunk" ? call.value : undefined;
    if (this.#assembly === undefined) {
      if (call?.$case === "cancel") return this.#unanswered.get(id)?.abort(cancelled());
      if (call?.$case === "waiting") {
        const { progress, site, mayWake } = call.value;
        return generation.waits.noteReport(progress?.value === this.#answers ? { site, mayWake } : undefined);
      }
      if (this.#unanswered.has(id))
        throw new MpiError("MPI_ERR_REQUEST", `two unanswered calls have the id ${id}: give each its own`);
      if (chunk === undefined) return this.#accept(generation, id, decoded);
      const { settings, load } = this.#gateway;
      this.#assembly = new Assembly(id, chunk.totalBytes, messageLimitBytes(settings), load);
      if (this.#assembly.refusal !== undefined) this.#refuse(id, this.#assembly.refusal);
    }
    this.#assembly.add(id, chunk);
    if (!this.#assembly.isComplete) return;
    const whole = this.#assembly.close();
    this.#assembly = undefined;
    try {
      if (whole) this.#accept(generation, id, decode(whole));
    } catch (thrown) {
      this.#refuse(id, thrown);
    }
  }

  #readAttached(parts: Parts, sizeBytes: number): void {
    const attaching = this.#attaching!;
    const decoded = (): Parts | undefined => {
      const { call } = decode(joined(parts)).request;
      return call?.$case === "attached" ? [call.value] : undefined;
    };
    attaching.attachments.add(attachedIn(parts, sizeBytes) ?? decoded());
    if (!attaching.attachments.isComplete) return;
    this.#attaching = undefined;
    attaching.finish(true);
  }

  #accept(generation: Generation, id: number, { request, sizeBytes }: Decoded<SessionRequest>): void {
    const sizes = request.attachments;
    if (sizes.length === 0) return this.#start(generation, id, { request, sizeBytes }, []);
    if (sizes.includes(0))
      throw new MpiError("MPI_ERR_ARG", "an attachment is empty: give such an array in `data`");
    const { settings, load, pool } = this.#gateway;
    const dataBytes = sizes.reduce((sum, size) => sum + size, 0);
    const totalBytes = sizeBytes + dataBytes + (sizes.length - 1) * OVERHEAD_BYTES;
    const { memoryFile } = request;
    let release: (() => void) | undefined;
    try {
      if (memoryFile && !generation.servesProgram)
        throw new MpiError("MPI_ERR_ARG", "only a rank's program, as under --exec, can use a memory file");
      release = admitComing(totalBytes, messageLimitBytes(settings) + OVERHEAD_BYTES, load);
      const arrays = sizes.map((size) => new Uint8Array(pool.take(size), 0, size));
      const finish = (starts: boolean): void => {
        release!();
        release = undefined;
        if (starts) this.#start(generation, id, { request, sizeBytes: totalBytes }, arrays);
      };
      if (memoryFile) {
        transfer(memoryFile, "read", arrays);
        finish(true);
      } else this.#attaching = { attachments: new Attachments(id, sizes, arrays), finish };
    } catch (thrown) {
      release?.();
      if (!memoryFile)
        this.#attaching = { attachments: new Attachments(id, sizes, []), finish: () => undefined };
      this.#refuse(id, thrown);
    }
  }

  #start(generation: Generation, id: number, decoded: Decoded<SessionRequest>, attachments: Parts): void {
    const { call, headers, memoryFile } = decoded.request;
    if (call === undefined || !("options" in call.value))
      return this.#refuse(id, new MpiError("MPI_ERR_ARG", "the request holds no call that this rank knows"));
    const leaving = new AbortController();
    this.#unanswered.set(id, leaving);
    const name = call.$case as CallName;
    const header = (wanted: string): string | undefined =>
      headers.find((given) => given.name.toLowerCase() === wanted)?.value ?? this.#call.header(wanted);
    // A window keeps its array, and so may a remembered answer.
    const isKept = name === "createWindow" || !!call.value.options?.requestId;
    const { sizeBytes } = decoded;
    void this.#gateway
      .call(generation, { name, request: call.value, sizeBytes, header, signal: leaving.signal, attachments })
      .then((answer) => replyTo(name, answer, generation.servesProgram ? memoryFile : undefined))
      .then(
        (reply) => this.#answer(id, reply, isKept ? [] : attachments),
        (thrown: unknown) => this.#refuse(id, thrown),
      )
      .finally(() => this.#advance());
  }

  #refuse(id: number, thrown: unknown): void {
    this.#answer(id, { result: { $case: "error", value: toCallError(thrown) }, sizeBytes: 0 }, []);
  }

  #answer(id: number, reply: SessionReply, reusable: Parts): void {
    this.#unanswered.delete(id);
    this.#answers++;
    if (this.#isClosed) return;
    const sizeBytes = reply.sizeBytes + OVERHEAD_BYTES;
    this.#unread.push({ messages: messagesFor(id, reply), sizeBytes, reusable });
    this.#unreadBytes += sizeBytes;
  }

  #flush(): void {
    for (let next; (next = this.#unread.head?.value) && !this.#isClosed && !this.#call.needsDrain;) {
      const message = next.messages.next();
      if (!message.done) this.#call.write(message.value);
      else {
        this.#unreadBytes -= this.#unread.shift()!.sizeBytes;
        const { reusable } = next;
        if (reusable.length > 0)
          this.#call.whenWritten(() => reusable.forEach(({ buffer }) => this.#gateway.pool.giveBack(buffer)));
      }
    }
  }
}
