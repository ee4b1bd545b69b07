import type { Metadata, ServerDuplexStream } from "@grpc/grpc-js";
import { MpiError } from "../../../lib/errors";
import { LinkedList } from "../../../lib/linked-list";
import { SessionRequest, type SessionResponse } from "../../../proto/generated/rankwire/v1/session";
import { Assembly, piecesOf } from "./chunks";
import { decodeRequest } from "./decode-request";
import { messageLimitBytes } from "./dispatch";
import { cancelled, toCallError, toStatus } from "./errors";
import type { Gateway } from "./gateway";
import type { Generation } from "./generation";

/** With this much of its answers unread, a session reads no more calls until the client catches up. */
const MAX_UNREAD_BYTES = 256 * 2 ** 20;

/** About what an answer takes in the queue, beyond its data. */
const ANSWER_BYTES = 1024;

export function headerOf(metadata: Metadata, name: string): string | undefined {
  return metadata.get(name)[0]?.toString();
}

/** One Session call: it starts requests in the order in which they come, and answers each as it ends. */
export class SessionStream {
  readonly #gateway: Gateway;
  readonly #stream: ServerDuplexStream<Buffer, Buffer>;
  readonly #unanswered = new Map<number, AbortController>();
  readonly #unread = new LinkedList<{ pieces: Iterator<Buffer, void>; sizeBytes: number }>();
  #unreadBytes = 0;
  #generation: Generation | undefined;
  #assembly: Assembly | undefined;
  #isClosed = false;
  /** Wakes the reading loop, when there is room again or less to wait for. */
  #wake: (() => void) | undefined;

  constructor(gateway: Gateway, stream: ServerDuplexStream<Buffer, Buffer>) {
    this.#gateway = gateway;
    this.#stream = stream;
    stream.on("drain", () => this.#flush());
    for (const event of ["cancelled", "close"]) stream.on(event, () => this.#close());
  }

  async serve(): Promise<void> {
    try {
      for await (const bytes of this.#stream.iterator({ destroyOnReturn: false })) {
        this.#generation ??= await this.#gateway.formed();
        if (this.#isClosed) return;
        this.#onMessage(bytes as Buffer);
        while (this.#isBusy(this.#unreadBytes > MAX_UNREAD_BYTES)) await this.#progress();
      }
      this.#assembly?.add(this.#assembly.id, undefined);
      while (this.#isBusy(this.#unanswered.size + this.#unread.size > 0)) await this.#progress();
      this.#stream.end();
    } catch (thrown) {
      if (!this.#isClosed) this.#stream.emit("error", toStatus(thrown));
      this.#close();
    }
  }

  #isBusy(condition: boolean): boolean {
    return condition && !this.#isClosed;
  }

  #progress(): Promise<void> {
    return new Promise((resolve) => (this.#wake = resolve));
  }

  #onMessage(bytes: Buffer): void {
    const request = decodeRequest(bytes, (input) => SessionRequest.decode(input));
    const { id, call } = request;
    const chunk = call?.$case === "chunk" ? call.value : undefined;
    if (this.#assembly === undefined) {
      if (call?.$case === "cancel") return this.#unanswered.get(id)?.abort(cancelled());
      if (this.#unanswered.has(id))
        throw new MpiError("MPI_ERR_REQUEST", `two unanswered calls have the id ${id}: give each its own`);
      if (chunk === undefined) return this.#start(id, request, bytes.length);
      const { settings, load } = this.#gateway;
      this.#assembly = new Assembly(id, chunk.totalBytes, messageLimitBytes(settings), load);
      if (this.#assembly.refusal !== undefined) this.#refuse(id, this.#assembly.refusal);
    }
    this.#assembly.add(id, chunk);
    if (!this.#assembly.isComplete) return;
    const whole = this.#assembly.close();
    this.#assembly = undefined;
    try {
      if (whole)
        this.#start(
          id,
          decodeRequest(whole, (input) => SessionRequest.decode(input)),
          whole.length,
        );
    } catch (thrown) {
      this.#refuse(id, thrown);
    }
  }

  #start(id: number, { call, headers }: SessionRequest, sizeBytes: number): void {
    if (call === undefined || call.$case === "chunk" || call.$case === "cancel")
      return this.#refuse(id, new MpiError("MPI_ERR_ARG", "the request holds no call that this rank knows"));
    const leaving = new AbortController();
    this.#unanswered.set(id, leaving);
    const name = call.$case;
    const header = (wanted: string): string | undefined =>
      headers.find((given) => given.name.toLowerCase() === wanted)?.value ??
      headerOf(this.#stream.metadata, wanted);
    this.#gateway
      .call(this.#generation!, { name, request: call.value, sizeBytes, header, signal: leaving.signal })
      .then(
        (answer) => this.#answer(id, { $case: name, value: answer.response } as never, answer.sizeBytes),
        (thrown: unknown) => this.#refuse(id, thrown),
      );
  }

  #refuse(id: number, thrown: unknown): void {
    this.#answer(id, { $case: "error", value: toCallError(thrown) }, 0);
  }

  #answer(id: number, result: SessionResponse["result"], dataBytes: number): void {
    this.#unanswered.delete(id);
    if (this.#isClosed) return;
    const sizeBytes = dataBytes + ANSWER_BYTES;
    this.#unread.push({ pieces: piecesOf({ id, result }), sizeBytes });
    this.#unreadBytes += sizeBytes;
    this.#flush();
  }

  #flush(): void {
    try {
      for (
        let next;
        (next = this.#unread.head?.value) && !this.#isClosed && !this.#stream.writableNeedDrain;
      ) {
        const piece = next.pieces.next();
        if (piece.done) this.#unreadBytes -= this.#unread.shift()!.sizeBytes;
        else this.#stream.write(piece.value);
      }
    } catch (thrown) {
      // Serializing a large answer can run out of memory.
      this.#stream.emit("error", toStatus(thrown));
      this.#close();
    }
    this.#wake?.();
  }

  #close(): void {
    this.#isClosed = true;
    this.#assembly?.close();
    const reason = cancelled();
    for (const leaving of this.#unanswered.values()) leaving.abort(reason);
    this.#wake?.();
  }
}
