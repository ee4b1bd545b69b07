import { ELEMENT_TYPES } from "../../../lib/element-types";
import { MpiError } from "../../../lib/errors";
import { formatBytes } from "../../../lib/quantities";
import { failedReply, type Hello, plainReply } from "../../../lib/rma/messages";
import type { Create } from "../../../proto/generated/rankwire/internal/v1/window";
import { Part, type Submission } from "./part";
import { malformed, PartMemory } from "./part-memory";
import type { SyncStore, WindowSync } from "./store";

/** Far above any job, and low enough that a tally for each rank is cheap. */
const MAX_WINDOW_RANKS = 2 ** 20;

export interface ShardLimits {
  readonly windowMemoryBytes: number;
  readonly maxWindowParts: number;
}

/** What all jobs together hold on one shard. */
export interface Usage {
  bytes: number;
  parts: number;
}

interface HostedWindow {
  readonly sync: WindowSync;
  /** By target. Only those that live on this shard. */
  readonly parts: Map<number, Part>;
  /** Calls of `create` that wait for the store. */
  readonly creations: Set<Submission>;
  failure: MpiError | undefined;
}

/** Names one run of one job. */
export function jobKey({ job, generation }: Hello): string {
  return `${encodeURIComponent(job)}/${encodeURIComponent(generation)}`;
}

/** Names a window in the store. */
export function windowKey(job: string, context: number): string {
  return `${job}/${context}`;
}

function freedError(): MpiError {
  return new MpiError("MPI_ERR_WIN", "the window has been freed at its target");
}

/** The windows of one run of one job, on one shard. */
export class JobWindows {
  /** How many of the job's ranks are connected. */
  streams = 0;
  readonly key: string;
  readonly #store: SyncStore;
  readonly #limits: ShardLimits;
  readonly #usage: Usage;
  readonly #windows = new Map<number, HostedWindow>();

  constructor(key: string, store: SyncStore, limits: ShardLimits, usage: Usage) {
    this.key = key;
    this.#store = store;
    this.#limits = limits;
    this.#usage = usage;
  }

  /** Throws if the command breaks the protocol. */
  submit(submission: Submission): void {
    const { id, context, target, action } = submission.command;
    if (action?.$case === "attach") return submission.sender.reply(plainReply(id));
    if (action?.$case === "create") return this.#create(submission, action.value);
    if (action?.$case === "discard")
      return void this.#discard(context, target).then(() => submission.sender.reply(plainReply(id)));
    if (action?.$case === "evict") {
      for (const part of this.#windows.get(context)?.parts.values() ?? [])
        for (const rank of action.value.ranks) if (rank < MAX_WINDOW_RANKS) part.evict(rank);
      return submission.sender.reply(plainReply(id));
    }
    const part = this.#windows.get(context)?.parts.get(target);
    if (part) part.submit(submission);
    else submission.sender.reply(failedReply(id, freedError()));
  }

  async discardAll(): Promise<void> {
    const discards = [...this.#windows].flatMap(([context, { parts }]) =>
      [...parts.keys()].map((target) => this.#discard(context, target)),
    );
    await Promise.all(discards);
  }

  #create(submission: Submission, create: Create): void {
    const { id, context, target } = submission.command;
    if (target >= create.size || create.size > MAX_WINDOW_RANKS)
      throw malformed("a target outside the window");
    if (this.#windows.get(context)?.parts.has(target)) throw malformed("a second creation of one part");
    const memory = this.#windows.get(context)?.failure ?? this.#allocate(target, create);
    if (memory instanceof MpiError) return submission.sender.reply(failedReply(id, memory));
    const window = this.#windows.get(context) ?? this.#open(context, create.size);
    window.parts.set(target, new Part(memory, window.sync, create.size));
    window.creations.add(submission);
    void window.sync.join().then((name) => {
      if (window.creations.delete(submission)) submission.sender.reply(plainReply(id, Buffer.from(name)));
    });
  }

  #allocate(target: number, { elementType, length, mirrored }: Create): PartMemory | MpiError {
    const type = ELEMENT_TYPES[elementType];
    if (type === undefined) throw malformed("an unknown element type");
    const { windowMemoryBytes, maxWindowParts } = this.#limits;
    const usage = this.#usage;
    const refusal = (reason: string): MpiError =>
      new MpiError(
        "MPI_ERR_NO_MEM",
        `rank ${target}'s part of ${formatBytes(length * type.bytes)} ${reason}`,
      );
    if (usage.parts >= maxWindowParts) {
      return refusal(
        `would pass its shard's limit of ${maxWindowParts} parts: free windows, or raise RANKWIRE_MAX_WINDOW_PARTS`,
      );
    }
    if (usage.bytes + length * type.bytes > windowMemoryBytes) {
      return refusal(
        `does not fit its shard, which holds ${formatBytes(usage.bytes)} of at most ` +
          `${formatBytes(windowMemoryBytes)}: free windows, add shards, or raise RANKWIRE_WINDOW_MEMORY_BYTES`,
      );
    }
    try {
      const memory = new PartMemory(type, length, mirrored);
      usage.bytes += memory.byteLength;
      usage.parts++;
      return memory;
    } catch (thrown) {
      if (thrown instanceof MpiError) return thrown;
      return refusal("is more than its shard's machine can allocate: use a smaller window, or add shards");
    }
  }

  #open(context: number, size: number): HostedWindow {
    const sync = this.#store.open(windowKey(this.key, context), size, (error) => {
      window.failure = error;
      for (const part of window.parts.values()) part.fail(error);
      for (const { command, sender } of window.creations) sender.reply(failedReply(command.id, error));
      window.creations.clear();
    });
    const window: HostedWindow = { sync, parts: new Map(), creations: new Set(), failure: undefined };
    this.#windows.set(context, window);
    return window;
  }

  async #discard(context: number, target: number): Promise<void> {
    const window = this.#windows.get(context);
    const part = window?.parts.get(target);
    if (window === undefined || part === undefined) return;
    part.fail(freedError());
    window.parts.delete(target);
    this.#usage.bytes -= part.memory.byteLength;
    this.#usage.parts--;
    if (window.parts.size > 0) return;
    this.#windows.delete(context);
    await window.sync.close();
  }
}
