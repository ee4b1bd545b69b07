import { bytesOf, type ElementType, type TypedArray } from "../../../lib/element-types";
import { fromFailure } from "../../../lib/errors";
import { LinkedList } from "../../../lib/linked-list";
import { BatchWriter, STEP_BYTES } from "../../../lib/rma/batch";
import { whenIdle } from "../../../lib/rma/gatherer";
import { type Action, BATCH_BYTES, type Reply } from "../../../lib/rma/messages";
import type { Channel } from "../messaging/channel";
import { Countdown } from "./countdown";
import { commandFor, type ReplicaLink } from "./replica-link";
import type { Transfer } from "./transfer";

/** The most that one window has in batches that are not applied yet. Past it, calls wait their turn. */
const CREDIT_BYTES = 8 * 2 ** 20;
/** What a batch costs beyond its bytes, so that tiny ones are bounded too. */
const BATCH_OVERHEAD_BYTES = 512;

interface OutgoingBatch {
  readonly writer: BatchWriter;
  /** The transfer that began it. */
  readonly first: Transfer;
  /** Where the fetched elements go, in order. */
  readonly fetches: { transfer: Transfer; position: number; count: number }[];
  readonly onApplied: (() => void)[];
}

export interface Request {
  refresh?: boolean;
  trace?: Uint8Array | undefined;
  /** Gets no failure: that revokes the window. */
  onReply?: (reply: Reply) => void;
  /** The command has left this process. */
  onSent?: (() => void) | undefined;
}

/** All that one rank sends for one window: in the order of its calls, batched by target, and under credit. */
export class Outbox {
  readonly #channel: Channel;
  readonly #type: ElementType;
  readonly #owners: readonly ReplicaLink[];
  readonly #backlog = new LinkedList<() => boolean>();
  /** By target: the batch being filled, the last one that awaits its reply, and this epoch's commands. */
  readonly #open = new Map<number, OutgoingBatch>();
  readonly #lastUnapplied = new Map<number, OutgoingBatch>();
  readonly #counts = new Map<number, number>();
  #epoch = 0;
  #owedBytes = 0;
  #sealScheduled = false;

  /** `owners` has each target's replica. */
  constructor(channel: Channel, type: ElementType, owners: readonly ReplicaLink[]) {
    this.#channel = channel;
    this.#type = type;
    this.#owners = owners;
  }

  transfer(transfer: Transfer): void {
    if (this.#backlog.size > 0 || !this.#write(transfer)) this.#backlog.push(() => this.#write(transfer));
  }

  /** Adds a step to the batch that is being filled. False if there is none, or the step has to wait or be cut. */
  append(target: number, code: number, offset: number, source: TypedArray): boolean {
    const batch = this.#open.get(target);
    if (!batch || batch.first.publishes || this.#backlog.size > 0 || this.#owedBytes >= CREDIT_BYTES)
      return false;
    const { writer } = batch;
    if (writer.costBytes + STEP_BYTES + source.byteLength >= BATCH_BYTES) return false;
    this.#owedBytes -= writer.costBytes;
    writer.add(code, offset, source.length, source, 0);
    this.#owedBytes += writer.costBytes;
    return true;
  }

  command(target: number, action: Action, request: Request): void {
    this.#inTurn(() => {
      this.#seal(target, true);
      this.#send(target, action, request);
    });
  }

  /** Arrives at a fence. Its counts prove the batches' arrival, so they ride along without replies. */
  fence(flags: number, request: Request): void {
    this.#inTurn(() => {
      for (const target of this.#open.keys()) this.#seal(target, false);
      const value = { flags, targets: [...this.#counts.keys()], counts: [...this.#counts.values()] };
      this.#send(this.#channel.rank, { $case: "fence", value }, request);
      this.#counts.clear();
      this.#epoch++;
    });
  }

  /** Calls `done` once all earlier transfers, or those to `target`, are applied and their results stored. */
  flush(target: number | undefined, done: () => void): void {
    this.#inTurn(() => {
      if (target === undefined) this.#sealAll();
      else this.#seal(target, true);
      const applied = new Countdown(done);
      const batches = target === undefined ? this.#lastUnapplied.values() : [this.#lastUnapplied.get(target)];
      for (const batch of batches) batch?.onApplied.push(applied.add());
      applied.seal();
    });
  }

  /** Holds back whatever follows, until all earlier transfers are applied. */
  drain(): void {
    const drained = (): boolean => {
      this.#sealAll();
      return this.#lastUnapplied.size === 0;
    };
    if (this.#backlog.size > 0 || !drained()) this.#backlog.push(drained);
  }

  #inTurn(step: () => void): void {
    if (this.#backlog.size === 0) return step();
    this.#backlog.push(() => (step(), true));
  }

  /** False if credit ran out first. */
  #write(transfer: Transfer): boolean {
    while (transfer.count > 0 && !transfer.call?.ended) {
      if (this.#owedBytes >= CREDIT_BYTES) return false;
      const { writer, fetches } = this.#batchFor(transfer);
      const { code, offset, position, source } = transfer;
      const count = Math.min(transfer.count, writer.room(BATCH_BYTES));
      this.#owedBytes -= writer.costBytes;
      writer.add(code, offset, count, source, transfer.publishes ? offset : position);
      this.#owedBytes += writer.costBytes;
      if (transfer.sink) {
        const last = fetches.at(-1);
        if (last?.transfer === transfer) last.count += count;
        else fetches.push({ transfer, position, count });
        transfer.unfetched += count;
      }
      transfer.advance(count);
      if (writer.costBytes >= BATCH_BYTES) this.#seal(transfer.target, true);
    }
    if (transfer.unfetched === 0) transfer.onDone?.();
    return true;
  }

  #batchFor(transfer: Transfer): OutgoingBatch {
    const open = this.#open.get(transfer.target);
    if (open?.first.publishes === transfer.publishes) return open;
    this.#seal(transfer.target, true);
    const batch = { writer: new BatchWriter(this.#type), first: transfer, fetches: [], onApplied: [] };
    this.#open.set(transfer.target, batch);
    this.#owedBytes += BATCH_OVERHEAD_BYTES;
    if (!this.#sealScheduled) whenIdle(this.#sealWhenIdle);
    this.#sealScheduled = true;
    return batch;
  }

  readonly #sealWhenIdle = (): void => {
    this.#sealScheduled = false;
    this.#sealAll();
  };

  #sealAll(): void {
    for (const target of this.#open.keys()) this.#seal(target, true);
  }

  #seal(target: number, wantsReply: boolean): void {
    const batch = this.#open.get(target);
    if (batch === undefined) return;
    this.#open.delete(target);
    const { writer, fetches, first } = batch;
    const action: Action = { $case: first.publishes ? "publish" : "operate", value: writer.finish() };
    const request: Request = { trace: first.trace };
    if (wantsReply || fetches.length > 0) {
      this.#lastUnapplied.set(target, batch);
      request.onReply = ({ data }) => this.#onApplied(target, batch, data);
    } else this.#owedBytes -= writer.costBytes + BATCH_OVERHEAD_BYTES;
    this.#send(target, action, request);
  }

  #onApplied(target: number, batch: OutgoingBatch, fetched: Uint8Array): void {
    const { bytes } = this.#type;
    let at = 0;
    for (const { transfer, position, count } of batch.fetches) {
      const piece = fetched.subarray(at, (at += count * bytes));
      if (transfer.call?.ended) continue;
      bytesOf(transfer.sink!, position * bytes, piece.length).set(piece);
      if ((transfer.unfetched -= count) === 0 && transfer.count === 0) transfer.onDone?.();
    }
    this.#owedBytes -= batch.writer.costBytes + BATCH_OVERHEAD_BYTES;
    if (this.#lastUnapplied.get(target) === batch) this.#lastUnapplied.delete(target);
    for (const listener of batch.onApplied) listener();
    while (this.#backlog.head?.value()) this.#backlog.shift();
  }

  #send(target: number, action: Action, { refresh = false, trace, onReply, onSent }: Request): void {
    const channel = this.#channel;
    const command = commandFor(channel.id, channel.rank, target, action);
    command.epoch = this.#epoch;
    command.refresh = refresh;
    command.trace = trace;
    this.#counts.set(target, (this.#counts.get(target) ?? 0) + 1);
    this.#owners[target]!.send(
      command,
      onReply &&
        ((reply) => {
          if (channel.mailbox.failure) return;
          // A death has failed these calls already. Their answer comes when this rank frees its part.
          if (reply.failure && channel.mailbox.loss && (action.$case === "fence" || action.$case === "wait"))
            return;
          if (reply.failure) return channel.revoke(fromFailure(reply.failure));
          try {
            onReply(reply);
          } catch (error) {
            // Such as an array that was detached while it was lent.
            channel.revokeFor("could not take a reply", error);
          }
        }),
      onSent,
    );
  }
}
