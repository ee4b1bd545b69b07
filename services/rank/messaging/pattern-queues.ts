import { LinkedList, type ListNode } from "../../../lib/linked-list";
import { ANY } from "../ports/frames";

/** Empty queues are kept for reuse, and swept out when there are this many more queues than entries. */
const SPARE_QUEUES = 64;

/** One first-come queue for each (key, tag), so that matching never scans. */
class PatternQueues<T> {
  readonly #queues = new Map<number, Map<number, LinkedList<T>>>();
  #queueCount = 0;
  entryCount = 0;

  first(key: number, tag: number): T | undefined {
    return this.#queues.get(key)?.get(tag)?.head?.value;
  }

  push(key: number, tag: number, value: T): ListNode<T> {
    let byTag = this.#queues.get(key);
    if (byTag === undefined) this.#queues.set(key, (byTag = new Map<number, LinkedList<T>>()));
    let queue = byTag.get(tag);
    if (queue === undefined) {
      byTag.set(tag, (queue = new LinkedList()));
      this.#queueCount++;
    }
    this.entryCount++;
    return queue.push(value);
  }

  remove(node: ListNode<T> | undefined): void {
    if (node?.list === undefined) return;
    node.remove();
    if (this.#queueCount > 2 * --this.entryCount + SPARE_QUEUES) this.#sweep();
  }

  *queues(key?: number): Generator<[tag: number, queue: LinkedList<T>]> {
    for (const byTag of key === undefined ? this.#queues.values() : [this.#queues.get(key) ?? []]) {
      for (const entry of byTag) if (entry[1].size > 0) yield entry;
    }
  }

  #sweep(): void {
    this.#queueCount = 0;
    for (const [key, byTag] of this.#queues) {
      for (const [tag, queue] of byTag) if (queue.size === 0) byTag.delete(tag);
      if (byTag.size === 0) this.#queues.delete(key);
      this.#queueCount += byTag.size;
    }
  }
}

/** Where a message stands in a MessageQueue. */
export type QueueNodes<T> = readonly ListNode<T>[];

/** Messages in order of arrival, found by a pattern. Each stands in the queue of every pattern that fits it. */
export class MessageQueue<T> {
  readonly #queues = new PatternQueues<T>();

  add(key: number, tag: number, message: T): QueueNodes<T> {
    const queues = this.#queues;
    return [
      queues.push(key, tag, message),
      queues.push(key, ANY, message),
      queues.push(ANY, tag, message),
      queues.push(ANY, ANY, message),
    ];
  }

  remove(places: QueueNodes<T>): void {
    for (const place of places) this.#queues.remove(place);
  }

  first(key: number, tag: number): T | undefined {
    return this.#queues.entryCount === 0 ? undefined : this.#queues.first(key, tag);
  }

  get size(): number {
    return this.#queues.entryCount / 4;
  }

  all(): T[] {
    return [...this.#queues.queues(ANY)].find(([tag]) => tag === ANY)?.[1].toArray() ?? [];
  }
}

export interface Pattern {
  /** A world rank, or ANY. */
  readonly peer: number;
  readonly tag: number;
  /** The rest is set by the queue. */
  order: number;
  queue: PostedQueue<Pattern> | undefined;
  place: ListNode<unknown> | undefined;
}

function earlier<T extends Pattern>(a: T | undefined, b: T | undefined): T | undefined {
  return a === undefined || (b !== undefined && b.order < a.order) ? b : a;
}

/** Receives or probes in order of posting, found by a message: the earliest head of the four queues that fit. */
export class PostedQueue<T extends Pattern> {
  readonly #queues = new PatternQueues<T>();
  #posted = 0;

  add(pattern: T): void {
    pattern.order = this.#posted++;
    pattern.queue = this;
    pattern.place = this.#queues.push(pattern.peer, pattern.tag, pattern);
  }

  remove(pattern: T): void {
    this.#queues.remove(pattern.place as ListNode<T> | undefined);
    pattern.place = undefined;
  }

  /** The first that a message from `peer` with `tag` satisfies. */
  first(peer: number, tag: number): T | undefined {
    if (this.#queues.entryCount === 0) return undefined;
    return earlier(this.firstWithTag(peer, tag), this.firstWithTag(peer, ANY));
  }

  /** The first that takes messages from `peer`, and was posted with just this `tag`, which may be ANY. */
  firstWithTag(peer: number, tag: number): T | undefined {
    return earlier(this.#queues.first(peer, tag), this.#queues.first(ANY, tag));
  }

  /** The tags that are awaited from `peer`. */
  tags(peer: number): number[] {
    return [...this.#queues.queues(peer), ...this.#queues.queues(ANY)].map(([tag]) => tag);
  }

  all(): T[] {
    return [...this.#queues.queues()].flatMap(([, queue]) => queue.toArray());
  }
}
