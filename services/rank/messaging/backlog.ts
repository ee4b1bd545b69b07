import { LinkedList } from "../../../lib/linked-list";
import { ANY } from "../ports/frames";
import type { Send } from "./send";
import { MessageQueue } from "./pattern-queues";

/** The messages that wait at the sender for credit with one peer, and the patterns that the peer has asked for. */
export class Backlog {
  readonly #messages = new MessageQueue<Send>();
  /** Wants that no message matched, as "context:tag". */
  readonly #unmet = new Set<string>();
  readonly #promising = new LinkedList<readonly [context: number, tag: number]>();

  get oldest(): Send | undefined {
    return this.#messages.first(ANY, ANY);
  }

  get wantCount(): number {
    return this.#unmet.size + this.#promising.size;
  }

  add(message: Send): void {
    const { context, tag } = message.frame;
    message.places = this.#messages.add(context, tag, message);
    if (this.#unmet.size === 0) return;
    for (const wanted of [ANY, tag])
      if (this.#unmet.delete(`${context}:${wanted}`)) this.want(context, wanted);
  }

  remove(message: Send): void {
    if (message.places) this.#messages.remove(message.places);
    message.places = undefined;
  }

  want(context: number, tag: number): void {
    this.#promising.push([context, tag]);
  }

  forgetWants(): void {
    this.#unmet.clear();
    while (this.#promising.shift());
  }

  /** The first match of the oldest want that has one. That want is used up. */
  nextWanted(): Send | undefined {
    for (let want = this.#promising.shift(); want; want = this.#promising.shift()) {
      const message = this.#messages.first(...want);
      if (message) return message;
      this.#unmet.add(want.join(":"));
    }
    return undefined;
  }

  isOldestOfContext(message: Send): boolean {
    return this.#messages.first(message.frame.context, ANY) === message;
  }
}
