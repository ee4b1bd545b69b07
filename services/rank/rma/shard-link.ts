import { fromFailure, type MpiError } from "../../../lib/errors";
import { Gatherer } from "../../../lib/rma/gatherer";
import {
  type CommandAction,
  type Command,
  commandBytes,
  type ExchangeResponse,
  failedReply,
  type Hello,
  type Reply,
} from "../../../lib/rma/messages";
import type { DialWindow, WindowLine, WindowListener } from "../ports/window";

/** A command of the first epoch that wants no refresh. */
export function commandFor(context: number, origin: number, target: number, action: CommandAction): Command {
  return { id: 0, context, origin, target, epoch: 0, refresh: false, trace: undefined, action };
}

/** A rank's line to one shard, shared by all of its windows. It pairs replies with their commands. */
export class ShardLink implements WindowListener {
  readonly address: string;
  failure: MpiError | undefined;
  readonly #line: WindowLine;
  readonly #commands: Gatherer<Command>;
  readonly #awaited = new Map<number, (reply: Reply) => void>();
  readonly #onFailure: (error: MpiError) => void;
  /** For the message that is being gathered. */
  #onSent: (() => void) | undefined;
  #lastId = 0;

  constructor(address: string, dial: DialWindow, hello: Hello, onFailure: (error: MpiError) => void) {
    this.address = address;
    this.#onFailure = onFailure;
    this.#line = dial(address, this);
    let unsent: Hello | undefined = hello;
    this.#commands = new Gatherer(commandBytes, (commands) => {
      const onSent = this.#onSent;
      this.#onSent = undefined;
      if (!this.failure) this.#line.send({ hello: unsent, commands }, onSent);
      unsent = undefined;
    });
  }

  /** `onReply` is called later, with a failure if the line is lost. Without it, the shard sends no reply. */
  send(command: Command, onReply?: (reply: Reply) => void, onSent?: () => void): void {
    const { failure } = this;
    if (failure) return void Promise.resolve().then(() => onReply?.(failedReply(0, failure)));
    if (onReply) this.#awaited.set((command.id = ++this.#lastId), onReply);
    const earlier = this.#onSent;
    if (onSent) this.#onSent = earlier ? () => (earlier(), onSent()) : onSent;
    this.#commands.add(command);
  }

  /** Resolves with the reply's data. */
  ask(command: Command): Promise<Uint8Array> {
    return new Promise((resolve, reject) =>
      this.send(command, ({ failure, data }) =>
        failure ? reject(fromFailure(failure)) : resolve(Uint8Array.from(data)),
      ),
    );
  }

  onResponse({ replies, failure }: ExchangeResponse): void {
    for (const reply of replies) {
      const onReply = this.#awaited.get(reply.id);
      if (!reply.partial) this.#awaited.delete(reply.id);
      onReply?.(reply);
    }
    if (failure) this.onLost(fromFailure(failure));
  }

  onLost(error: MpiError): void {
    if (this.failure) return;
    this.failure = error;
    this.#line.close();
    this.#onFailure(error);
    for (const [id, onReply] of this.#awaited) onReply(failedReply(id, error));
    this.#awaited.clear();
  }
}
