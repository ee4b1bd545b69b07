import type { MpiError } from "../../../lib/errors";
import { type Command, failedReply, plainReply, type Reply } from "../../../lib/rma/messages";
import type { Fence, Lock } from "../../../proto/generated/rankwire/internal/v1/window";
import { malformed, type PartMemory } from "./part-memory";
import { ALL_TARGETS, type FenceOutcome, lockId, type LockRequest, type WindowSync } from "./store";

/** The stream that a command came on. */
export interface Caller {
  reply(reply: Reply): void;
  /** Ends the stream, because it broke the protocol. */
  expel(reason: unknown): void;
}

export interface Call {
  readonly command: Command;
  readonly caller: Caller;
}

function lockRequest({ origin, target }: Command, lock: Lock): LockRequest {
  return { origin, ticket: lock.ticket, target: lock.all ? ALL_TARGETS : target, shared: lock.shared };
}

/** One target of a window. It runs commands one at a time, and holds back those that come too early. */
export class Part {
  readonly memory: PartMemory;
  readonly #sync: WindowSync;
  readonly #size: number;
  /** How many fences this part has closed. */
  #epoch = 0;
  /** Commands of this epoch, not counting the fence itself. */
  #applied = 0;
  /** A fence at which every rank has arrived, while commands are still on their way. */
  #closing: { call: Call; outcome: FenceOutcome } | undefined;
  /** By origin. Whatever follows a held command waits behind it. */
  readonly #held = new Map<number, Call[]>();
  readonly #unanswered = new Set<Call>();
  readonly #posted = new Set<number>();
  readonly #completed = new Set<number>();
  #waiter: { call: Call; origins: readonly number[] } | undefined;
  #failure: MpiError | undefined;
  /** The lock requests that came through this part, by origin and ticket. */
  readonly #claims = new Map<string, { readonly request: LockRequest; held: boolean }>();
  /** The origins that have died. */
  readonly #evicted = new Set<number>();

  constructor(memory: PartMemory, sync: WindowSync, size: number) {
    this.memory = memory;
    this.#sync = sync;
    this.#size = size;
  }

  submit(call: Call): void {
    const { id, origin } = call.command;
    if (origin >= this.#size) throw malformed("an origin outside the window");
    if (this.#failure) return call.caller.reply(failedReply(id, this.#failure));
    if (this.#evicted.size > 0 && this.#evicted.has(origin)) return;
    if (id !== 0) this.#unanswered.add(call);
    const queue = this.#held.get(origin);
    if (queue) queue.push(call);
    else if (this.#isDue(call.command)) this.#run(call);
    else this.#held.set(origin, [call]);
  }

  /** Answers every pending and later command with `error`. */
  fail(error: MpiError): void {
    this.#failure ??= error;
    for (const { command, caller } of this.#unanswered) caller.reply(failedReply(command.id, error));
    this.#unanswered.clear();
    this.#held.clear();
  }

  /** No fence can end without this origin, so from now on only locks order the survivors' commands. */
  evict(origin: number): void {
    this.#evicted.add(origin);
    this.#held.delete(origin);
    for (const [key, { request, held }] of this.#claims) {
      if (request.origin !== origin) continue;
      this.#claims.delete(key);
      void this.#sync.release(request, held);
    }
    this.#resume();
  }

  #isDue({ epoch, origin, action }: Command): boolean {
    if (this.#evicted.size > 0) return true;
    return epoch <= this.#epoch && (action?.$case !== "start" || this.#posted.has(origin));
  }

  #run(call: Call): void {
    const { command } = call;
    const { action, origin } = command;
    switch (action?.$case) {
      case "fence":
        return this.#evicted.size > 0 ? undefined : this.#arrive(call, action.value);
      case "unlock":
        this.#claims.delete(lockId(lockRequest(command, action.value)));
        // It counts only once the store has it, so that a fence ends after every earlier lock.
        return void this.#sync.release(lockRequest(command, action.value)).then(() => {
          this.#answer(call);
          this.#count();
        });
      case "lock":
        this.#lock(call, lockRequest(command, action.value));
        break;
      case "operate":
        this.#answer(call, this.memory.apply(action.value, "operations"));
        break;
      case "publish":
        this.#answer(call, this.memory.apply(action.value, "owner's copy"));
        break;
      case "post":
        for (const rank of action.value.ranks) this.#posted.add(rank);
        this.#answer(call);
        // Later, because this command may itself have come out of a held queue.
        void Promise.resolve().then(() => this.#resume());
        break;
      case "start":
        this.#posted.delete(origin);
        this.#answer(call);
        break;
      case "complete":
        this.#completed.add(origin);
        this.#answer(call);
        this.#endExposureIfComplete();
        break;
      case "wait":
        this.#waiter = { call, origins: action.value.ranks };
        this.#endExposureIfComplete();
        break;
      case "sync":
        this.#answer(call);
        break;
      default:
        throw malformed("an unknown command");
    }
    this.#count();
  }

  #lock(call: Call, request: LockRequest): void {
    const claim = { request, held: false };
    this.#claims.set(lockId(request), claim);
    void this.#sync.acquire(request).then((wasAbandoned) => {
      claim.held = true;
      this.#answer(call, wasAbandoned ? Uint8Array.of(1) : undefined);
    });
  }

  #arrive(call: Call, { flags, targets, counts }: Fence): void {
    if (targets.length !== counts.length || targets.some((target) => target >= this.#size))
      throw malformed("counts for targets outside the window");
    const arrival = { epoch: this.#epoch, rank: call.command.origin, flags, targets, counts };
    void this.#sync.arrive(arrival).then((outcome) => {
      this.#closing = { call, outcome };
      this.#closeIfComplete();
    });
  }

  #count(): void {
    this.#applied++;
    this.#closeIfComplete();
  }

  #closeIfComplete(): void {
    if (this.#closing === undefined || this.#evicted.size > 0) return;
    const { call, outcome } = this.#closing;
    if (this.#applied < outcome.counts[call.command.target]!) return;
    this.#closing = undefined;
    this.#applied = 0;
    this.#epoch++;
    this.#answer(call, outcome.flags);
    this.#resume();
  }

  #endExposureIfComplete(): void {
    if (this.#waiter === undefined || this.#completed.size < this.#waiter.origins.length) return;
    const { call } = this.#waiter;
    this.#waiter = undefined;
    this.#completed.clear();
    this.#answer(call);
  }

  #resume(): void {
    for (const [origin, queue] of [...this.#held]) {
      if (this.#held.get(origin) !== queue || !this.#isDue(queue[0]!.command)) continue;
      this.#held.delete(origin);
      try {
        for (const call of queue) this.submit(call);
      } catch (error) {
        queue[0]!.caller.expel(error);
      }
    }
  }

  #answer(call: Call, data?: Uint8Array): void {
    if (!this.#unanswered.delete(call)) return;
    const { id, refresh } = call.command;
    const batches = refresh ? this.memory.takeChanges() : [];
    const reply = plainReply(id, data);
    reply.changes = batches.pop();
    for (const changes of batches) call.caller.reply({ ...plainReply(id), changes, partial: true });
    call.caller.reply(reply);
  }
}
