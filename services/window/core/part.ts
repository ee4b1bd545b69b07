import type { MpiError } from "../../../lib/errors";
import { type Command, failedReply, plainReply, type Reply } from "../../../lib/rma/messages";
import type { Fence, Lock } from "../../../proto/generated/rankwire/internal/v1/window";
import { malformed, type PartMemory } from "./part-memory";
import { ALL_TARGETS, type FenceOutcome, lockId, type LockRequest, type WindowSync } from "./store";

/** The stream that a command came on. */
export interface Sender {
  reply(reply: Reply): void;
  /** Ends the stream, because it broke the protocol. */
  expel(reason: unknown): void;
}

export interface Submission {
  readonly command: Command;
  readonly sender: Sender;
}

function lockRequest({ origin, target }: Command, lock: Lock): LockRequest {
  return { origin, ticket: lock.ticket, target: lock.all ? ALL_TARGETS : target, shared: lock.shared };
}

/** A command's bytes are only lent, until the call that brought it returns. */
function keepOperands({ action }: Command): void {
  if (action?.$case !== "operate" && action?.$case !== "publish") return;
  action.value = {
    steps: new Uint8Array(action.value.steps),
    operands: new Uint8Array(action.value.operands),
  };
}

/** The data of a reply that reports the unusual outcome. */
const FLAGGED = Uint8Array.of(1);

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
  #closing: { submission: Submission; outcome: FenceOutcome } | undefined;
  /** By origin. Whatever follows a held command waits behind it. */
  readonly #held = new Map<number, Submission[]>();
  readonly #unanswered = new Set<Submission>();
  readonly #posted = new Set<number>();
  readonly #completed = new Set<number>();
  #waiter: { submission: Submission; origins: readonly number[] } | undefined;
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

  submit(submission: Submission): void {
    const { id, origin } = submission.command;
    if (origin >= this.#size) throw malformed("an origin outside the window");
    if (this.#failure) return submission.sender.reply(failedReply(id, this.#failure));
    if (this.#evicted.size > 0 && this.#evicted.has(origin)) return;
    if (id !== 0) this.#unanswered.add(submission);
    const queue = this.#held.get(origin);
    if (queue === undefined && this.#isDue(submission.command)) return this.#run(submission);
    keepOperands(submission.command);
    if (queue) queue.push(submission);
    else this.#held.set(origin, [submission]);
  }

  /** Answers every pending and later command with `error`. */
  fail(error: MpiError): void {
    this.#failure ??= error;
    for (const { command, sender } of this.#unanswered) sender.reply(failedReply(command.id, error));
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

  #run(submission: Submission): void {
    const { command } = submission;
    const { action, origin } = command;
    switch (action?.$case) {
      case "fence":
        return this.#evicted.size > 0 ? undefined : this.#arrive(submission, action.value);
      case "unlock":
        this.#claims.delete(lockId(lockRequest(command, action.value)));
        // It counts only once the store has it, so that a fence ends after every earlier lock.
        return void this.#sync.release(lockRequest(command, action.value)).then(() => {
          this.#answer(submission);
          this.#count();
        });
      case "lock":
        this.#lock(submission, lockRequest(command, action.value));
        break;
      case "operate":
        this.#answer(submission, this.memory.apply(action.value, "operations"));
        break;
      case "publish":
        this.#answer(submission, this.memory.apply(action.value, "owner's copy"));
        break;
      case "post":
        for (const rank of action.value.ranks) this.#posted.add(rank);
        this.#answer(submission);
        // Later, because this command may itself have come out of a held queue.
        void Promise.resolve().then(() => this.#resume());
        break;
      case "start":
        this.#posted.delete(origin);
        this.#answer(submission);
        break;
      case "complete":
        this.#completed.add(origin);
        this.#answer(submission);
        this.#endExposureIfComplete();
        break;
      case "test":
      case "wait":
        if (action.$case === "test" && this.#completed.size < action.value.ranks.length) {
          this.#answer(submission, FLAGGED, false);
          break;
        }
        this.#waiter = { submission, origins: action.value.ranks };
        this.#endExposureIfComplete();
        break;
      case "sync":
        this.#answer(submission);
        break;
      default:
        throw malformed("an unknown command");
    }
    this.#count();
  }

  #lock(submission: Submission, request: LockRequest): void {
    const claim = { request, held: false };
    this.#claims.set(lockId(request), claim);
    void this.#sync.acquire(request).then((wasAbandoned) => {
      claim.held = true;
      this.#answer(submission, wasAbandoned ? FLAGGED : undefined);
    });
  }

  #arrive(submission: Submission, { flags, targets, counts }: Fence): void {
    if (targets.length !== counts.length || targets.some((target) => target >= this.#size))
      throw malformed("counts for targets outside the window");
    const arrival = { epoch: this.#epoch, rank: submission.command.origin, flags, targets, counts };
    void this.#sync.arrive(arrival).then((outcome) => {
      this.#closing = { submission, outcome };
      this.#closeIfComplete();
    });
  }

  #count(): void {
    this.#applied++;
    this.#closeIfComplete();
  }

  #closeIfComplete(): void {
    if (this.#closing === undefined || this.#evicted.size > 0) return;
    const { submission, outcome } = this.#closing;
    if (this.#applied < outcome.counts[submission.command.target]!) return;
    this.#closing = undefined;
    this.#applied = 0;
    this.#epoch++;
    this.#answer(submission, outcome.flags);
    this.#resume();
  }

  #endExposureIfComplete(): void {
    if (this.#waiter === undefined || this.#completed.size < this.#waiter.origins.length) return;
    const { submission } = this.#waiter;
    this.#waiter = undefined;
    this.#completed.clear();
    this.#answer(submission);
  }

  #resume(): void {
    if (this.#held.size === 0) return;
    for (const [origin, queue] of [...this.#held]) {
      if (this.#held.get(origin) !== queue || !this.#isDue(queue[0]!.command)) continue;
      this.#held.delete(origin);
      try {
        for (const submission of queue) this.submit(submission);
      } catch (error) {
        queue[0]!.sender.expel(error);
      }
    }
  }

  #answer(submission: Submission, data?: Uint8Array, refresh = submission.command.refresh): void {
    if (!this.#unanswered.delete(submission)) return;
    const { id } = submission.command;
    const batches = refresh ? this.memory.takeChanges() : [];
    const reply = plainReply(id, data);
    reply.changes = batches.pop();
    for (const changes of batches) submission.sender.reply({ ...plainReply(id), changes, partial: true });
    submission.sender.reply(reply);
  }
}
