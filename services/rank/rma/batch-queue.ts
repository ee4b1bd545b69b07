import { bytesOf, type ElementType } from "../../../lib/element-types";
import { fromFailure } from "../../../lib/errors";
import { LinkedList } from "../../../lib/linked-list";
import { type Batch, batchOver, BatchWriter } from "../../../lib/rma/batch";
import { type CommandAction, BATCH_BYTES, BULK_BYTES, type Reply } from "../../../lib/rma/messages";
import { whenIdle } from "../../../lib/timer";
import type { Channel } from "../messaging/channel";
import { Countdown } from "./countdown";
import type { RmaOp } from "./rma-op";
import type { ShardLink } from "./shard-link";

/** The most that one window has in batches that are not applied yet. Past it, calls wait their turn. */
const CREDIT_BYTES = 8 * 2 ** 20;
/** What a batch costs beyond its bytes, so that tiny ones are bounded too. */
const BATCH_OVERHEAD_BYTES = 512;

/** Operations on one target that travel as one command. */
class RmaBatch {
  /** The operation that began it. */
  readonly first: RmaOp;
  /** What it takes of the credit. */
  costBytes = 0;
  /** Where the fetched elements go, in order. */
  readonly fetches: { op: RmaOp; position: number; count: number }[] = [];
  readonly onApplied: (() => void)[] = [];

  constructor(first: RmaOp) {
    this.first = first;
  }
}

export interface CommandOptions {
  refresh?: boolean;
  trace?: Uint8Array | undefined;
  /** Gets no failure: that revokes the window. */
  onReply?: ((reply: Reply) => void) | undefined;
  /** The command has left this process. */
  onSent?: (() => void) | undefined;
}

/** The commands that a death in a fault-tolerant job ends. */
const NEED_ALL_RANKS: ReadonlySet<CommandAction["$case"]> = new Set(["fence", "wait", "test"]);

/** All that one rank sends for one window: in the order of its calls, batched by target, and under credit. */
export class BatchQueue {
  readonly #channel: Channel;
  readonly #type: ElementType;
  readonly #owners: readonly ShardLink[];
  readonly #backlog = new LinkedList<() => boolean>();
  /** By target: the batch being filled. */
  readonly #open = new Map<number, { batch: RmaBatch; writer: BatchWriter }>();
  /** By target, of the batches that await their replies: the last, and the last that needs an array of the user's. */
  readonly #lastUnapplied = new Map<number, RmaBatch>();
  readonly #lastBorrower = new Map<number, RmaBatch>();
  /** The commands of this epoch: how many went to each target, and the targets that got any. */
  readonly #counts: (number | undefined)[] = [];
  #targets: number[] = [];
  #epoch = 0;
  #owedBytes = 0;
  #sealScheduled = false;

  /** `owners` has each target's shard. */
  constructor(channel: Channel, type: ElementType, owners: readonly ShardLink[]) {
    this.#channel = channel;
    this.#type = type;
    this.#owners = owners;
  }

  /** Whether `add` would be done with this put or accumulate by the time that it returns. */
  takesAtOnce(op: RmaOp): boolean {
    return op.byteLength < BULK_BYTES && this.#backlog.size === 0 && this.#owedBytes < CREDIT_BYTES;
  }

  add(op: RmaOp): void {
    if (this.#backlog.size > 0 || !this.#write(op)) this.#postpone(op);
  }

  command(target: number, action: CommandAction, options: CommandOptions): void {
    this.#inTurn(() => {
      this.#seal(target, true);
      this.#send(target, action, options);
    });
  }

  /** Arrives at a fence. Its counts prove the batches' arrival, so they ride along without replies. */
  fence(flags: number, options: CommandOptions): void {
    this.#inTurn(() => {
      for (const target of this.#open.keys()) this.#seal(target, false);
      const targets = this.#targets;
      const counts = targets.map((target) => this.#counts[target]!);
      for (const target of targets) this.#counts[target] = 0;
      this.#targets = [];
      this.#send(this.#channel.rank, { $case: "fence", value: { flags, targets, counts } }, options);
      this.#epoch++;
    });
  }

  /** Calls `done` once all earlier operations, or those on `target`, are applied and their results stored. */
  flush(target: number | undefined, done: () => void): void {
    this.#afterReplies(this.#lastUnapplied, target, done);
  }

  /** Calls `done` once all earlier operations, or those on `target`, need none of the user's arrays. */
  flushLocal(target: number | undefined, done: () => void): void {
    this.#afterReplies(this.#lastBorrower, target, done);
  }

  /** Holds back whatever follows, until all earlier operations are applied. */
  drain(): void {
    const drained = (): boolean => {
      this.#sealAll();
      return this.#lastUnapplied.size === 0;
    };
    if (this.#backlog.size > 0 || !drained()) this.#backlog.push(drained);
  }

  #postpone(op: RmaOp): void {
    this.#backlog.push(() => this.#write(op));
  }

  #inTurn(step: () => void): void {
    if (this.#backlog.size === 0) return step();
    this.#backlog.push(() => (step(), true));
  }

  #afterReplies(last: ReadonlyMap<number, RmaBatch>, target: number | undefined, done: () => void): void {
    this.#inTurn(() => {
      if (target === undefined) this.#sealAll();
      else this.#seal(target, true);
      if (last.size === 0) return done();
      const applied = new Countdown(done);
      for (const batch of target === undefined ? last.values() : [last.get(target)])
        batch?.onApplied.push(applied.add());
      applied.seal();
    });
  }

  /** False if credit ran out first. A small operation is written whole or not at all. */
  #write(op: RmaOp): boolean {
    const { bytes } = this.#type;
    while (op.count > 0) {
      if (op.call?.ended) return true;
      if (this.#owedBytes >= CREDIT_BYTES && (op.position === 0 || op.byteLength >= BULK_BYTES)) return false;
      if (op.count * bytes >= BULK_BYTES && (op.lends || !op.source)) this.#sendBulk(op);
      else this.#copy(op);
    }
    op.settle(0);
    return true;
  }

  /** Adds the operation's next range, or as much of it as fits, to its target's open batch. */
  #copy(op: RmaOp): void {
    let open = this.#open.get(op.peer);
    if (open?.batch.first.publishes !== op.publishes) open = this.#begin(op);
    const { batch, writer } = open;
    const { offset, position } = op;
    const count = Math.min(op.count, writer.room(BATCH_BYTES));
    writer.add(op.code, offset, count, op.source, op.publishes ? offset : position);
    this.#charge(batch, writer.costBytes);
    if (op.sink) {
      const last = batch.fetches.at(-1);
      if (last?.op === op) last.count += count;
      else batch.fetches.push({ op, position, count });
      op.outstanding += count;
    }
    op.advance(count);
    if (writer.costBytes >= BATCH_BYTES) this.#seal(op.peer, true);
  }

  /** Sends a piece of a long range as a batch of its own, which neither end has to pack. */
  #sendBulk(op: RmaOp): void {
    const { bytes } = this.#type;
    const { offset, position, source } = op;
    const count = Math.min(op.count, BATCH_BYTES / bytes);
    const operands = source && bytesOf(source, (op.publishes ? offset : position) * bytes, count * bytes);
    const batch = new RmaBatch(op);
    this.#seal(op.peer, true);
    this.#charge(batch, count * bytes);
    if (op.sink) batch.fetches.push({ op, position, count });
    else this.#lastBorrower.set(op.peer, batch);
    op.outstanding += count;
    op.advance(count);
    this.#sendBatch(
      batch,
      batchOver(op.code, offset, count, operands),
      true,
      source && (() => op.settle(count)),
    );
  }

  #begin(op: RmaOp): { batch: RmaBatch; writer: BatchWriter } {
    this.#seal(op.peer, true);
    const open = { batch: new RmaBatch(op), writer: new BatchWriter(this.#type) };
    this.#open.set(op.peer, open);
    if (!this.#sealScheduled) whenIdle(this.#sealWhenIdle);
    this.#sealScheduled = true;
    return open;
  }

  /** `bytes` is the batch's whole size so far. */
  #charge(batch: RmaBatch, bytes: number): void {
    this.#owedBytes += bytes + BATCH_OVERHEAD_BYTES - batch.costBytes;
    batch.costBytes = bytes + BATCH_OVERHEAD_BYTES;
  }

  readonly #sealWhenIdle = (): void => {
    this.#sealScheduled = false;
    this.#sealAll();
  };

  #sealAll(): void {
    if (this.#open.size > 0) for (const target of this.#open.keys()) this.#seal(target, true);
  }

  #seal(target: number, wantsReply: boolean): void {
    const open = this.#open.get(target);
    if (open === undefined) return;
    this.#open.delete(target);
    this.#sendBatch(open.batch, open.writer.finish(), wantsReply);
  }

  #sendBatch(batch: RmaBatch, value: Batch, wantsReply: boolean, onSent?: () => void): void {
    const { peer: target, publishes, trace } = batch.first;
    const fetches = batch.fetches.length > 0;
    let onReply: CommandOptions["onReply"];
    if (fetches) this.#lastBorrower.set(target, batch);
    if (wantsReply || fetches) {
      this.#lastUnapplied.set(target, batch);
      onReply = ({ data }) => this.#onApplied(target, batch, data);
    } else this.#owedBytes -= batch.costBytes;
    this.#send(target, { $case: publishes ? "publish" : "operate", value }, { trace, onReply, onSent });
  }

  #onApplied(target: number, batch: RmaBatch, fetched: Uint8Array): void {
    const { bytes } = this.#type;
    let at = 0;
    for (const { op, position, count } of batch.fetches) {
      const piece = count * bytes === fetched.length ? fetched : fetched.subarray(at, at + count * bytes);
      at += piece.length;
      if (op.call?.ended) continue;
      bytesOf(op.sink!, position * bytes, piece.length).set(piece);
      op.settle(count);
    }
    this.#owedBytes -= batch.costBytes;
    if (this.#lastUnapplied.get(target) === batch) this.#lastUnapplied.delete(target);
    if (this.#lastBorrower.get(target) === batch) this.#lastBorrower.delete(target);
    for (const listener of batch.onApplied) listener();
    while (this.#backlog.head?.value()) this.#backlog.shift();
  }

  #send(
    target: number,
    action: CommandAction,
    { refresh = false, trace, onReply, onSent }: CommandOptions,
  ): void {
    const { id: context, rank: origin } = this.#channel;
    if (action.$case !== "fence" && (this.#counts[target] = (this.#counts[target] ?? 0) + 1) === 1)
      this.#targets.push(target);
    this.#owners[target]!.send(
      { id: 0, context, origin, target, epoch: this.#epoch, refresh, trace, action },
      onReply && ((reply) => this.#take(reply, action.$case, onReply)),
      onSent,
    );
  }

  #take(reply: Reply, asked: CommandAction["$case"], onReply: (reply: Reply) => void): void {
    const channel = this.#channel;
    if (channel.mailbox.failure) return;
    if (reply.failure) {
      // A death has failed these calls already. Their answer comes when this rank frees its part.
      if (!channel.mailbox.loss || !NEED_ALL_RANKS.has(asked)) channel.revoke(fromFailure(reply.failure));
      return;
    }
    try {
      onReply(reply);
    } catch (error) {
      // Such as an array that was detached while it was lent.
      channel.revokeFor("could not take a reply", error);
    }
  }
}
