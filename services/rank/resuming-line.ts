import type { MpiError } from "../../lib/errors";
import { PROTOCOL_VERSION } from "../../lib/protocol";
import type { Decision, RankFailed, Revoked } from "../../proto/generated/rankwire/internal/v1/coordinator";
import type { ControlEvent, ControlLine, ControlListener, ControlRequest, Roster } from "./ports/control";

/** Calls back with a new line once a coordinator answers. Gives the function that stops the search. */
type Redial = (onReached: (line: ControlLine) => void) => () => void;

/**
 * A control line that outlives its coordinator. It keeps what a new one needs to know from this rank, and repeats
 * the requests that have had no answer. It waits without a limit, which is its owner's to set.
 */
export class ResumingLine implements ControlLine {
  /** Why there is no coordinator, until one speaks again. */
  absence: string | undefined;
  readonly #redial: Redial;
  #line: ControlLine | undefined;
  /** They stay open until a coordinator speaks: one that wakes to a closed socket may drop the last words in it. */
  readonly #abandoned: ControlLine[] = [];
  #listener!: ControlListener;
  #stopDialling: (() => void) | undefined;
  /** The session appends each growth to this very object. */
  #roster: Roster | undefined;
  #epoch = 0;
  readonly #failures: RankFailed[] = [];
  readonly #revocations = new Map<number, Revoked>();
  /** By request ID: answers that other ranks may still wait for. */
  readonly #decisions = new Map<number, Decision>();
  /** In the order of their sending, by request ID or by what they are about. */
  readonly #unanswered = new Map<number | string, ControlRequest>();

  constructor(line: ControlLine, redial: Redial) {
    this.#line = line;
    this.#redial = redial;
  }

  listen(listener: ControlListener): void {
    this.#listener = listener;
    this.#hear(this.#line!);
  }

  send(given: ControlRequest): void {
    const request =
      given.$case === "join" ? { ...given, value: { ...given.value, isResumable: true } } : given;
    this.#noteRequest(request);
    this.#line?.send(request);
  }

  /** Gives up a coordinator that has fallen silent. If it wakes, it learns that this rank has not died. */
  abandon(why: string): void {
    this.#line?.send({ $case: "detach", value: {} });
    if (this.#line) this.#abandoned.push(this.#line);
    this.#line = undefined;
    this.#reconnect(why);
  }

  close(): void {
    this.#hangUp();
    this.#closeAbandoned();
  }

  #closeAbandoned(): void {
    for (const line of this.#abandoned.splice(0)) line.close();
  }

  #hangUp(): void {
    this.#stopDialling?.();
    const line = this.#line;
    this.#line = undefined;
    line?.close();
  }

  #hear(line: ControlLine): void {
    line.listen({
      onEvent: (event) => {
        if (line !== this.#line) return;
        if (event.$case === "regather") return this.#reconnect("the coordinator gathers the job anew");
        this.absence = undefined;
        this.#closeAbandoned();
        this.#noteEvent(event);
        this.#listener.onEvent(event);
      },
      onLost: (error: MpiError) => {
        if (line !== this.#line) return;
        // Any other error is a refusal, which the next attempt would meet too.
        if (error.code === "MPI_ERR_PROC_FAILED") this.#reconnect(error.message.slice(error.code.length + 2));
        else this.#listener.onLost(error);
      },
    });
  }

  #reconnect(why: string): void {
    this.#hangUp();
    this.absence ??= why;
    this.#stopDialling = this.#redial((line) => {
      this.#stopDialling = undefined;
      this.#line = line;
      this.#hear(line);
      if (this.#roster === undefined) this.absence = undefined;
      else line.send({ $case: "resume", value: this.#resume(this.#roster) });
      for (const request of this.#unanswered.values()) line.send(request);
    });
  }

  #resume(roster: Roster): Extract<ControlRequest, { $case: "resume" }>["value"] {
    return {
      protocolVersion: PROTOCOL_VERSION,
      roster: { ...roster },
      epoch: this.#epoch,
      failures: [...this.#failures],
      revocations: [...this.#revocations.values()],
      decisions: [...this.#decisions.values()],
    };
  }

  #noteRequest(request: ControlRequest): void {
    switch (request.$case) {
      case "allocateContext":
      case "agree":
        return void this.#unanswered.set(request.value.requestId, request);
      case "peerLost":
        return void this.#unanswered.set(`peer ${request.value.rank}`, request);
      case "join":
      case "abort":
      case "finalize":
        if (!this.#unanswered.has(request.$case)) this.#unanswered.set(request.$case, request);
        return;
      case "revoke": {
        const { context, members, cause } = request.value;
        // Every rank's `self` has the same context.
        if (members.length > 1 && !this.#revocations.has(context))
          this.#revocations.set(context, { context, cause });
        return;
      }
      default:
    }
  }

  #noteEvent(event: ControlEvent): void {
    switch (event.$case) {
      case "roster":
        this.#roster = event.value;
        return void this.#unanswered.delete("join");
      case "rankFailed":
        this.#failures.push(event.value);
        return void this.#unanswered.delete(`peer ${event.value.rank}`);
      case "revoked":
        return void this.#revocations.set(event.value.context, event.value);
      case "contextAllocated":
      case "agreed": {
        const { requestId } = event.value;
        const request = this.#unanswered.get(requestId);
        this.#unanswered.delete(requestId);
        if (request)
          this.#decisions.set(requestId, { request: { message: request }, answer: { message: event } });
        return;
      }
      case "rollCall": {
        const { epoch, number, forget } = event.value;
        this.#epoch = Math.max(this.#epoch, epoch);
        for (const requestId of forget) this.#decisions.delete(requestId);
        return this.#line?.send({ $case: "present", value: { epoch, number } });
      }
      default:
    }
  }
}
