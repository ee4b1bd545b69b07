import { MpiError } from "../../../lib/errors";
import type { ExchangeRequest, ExchangeResponse } from "../../../lib/rma/messages";
import type { Settings } from "../../../lib/settings";
import type { DialWindow, WindowLine, WindowListener } from "../ports/window";
import { commandFor } from "../rma/shard-link";

/** No line lives to send this many commands. */
const PING_ID = Number.MAX_SAFE_INTEGER;

class WatchedLine implements WindowLine, WindowListener {
  readonly address: string;
  activity = 0;
  wasReached = false;
  /** How long the ping has gone without any word from the shard. Undefined when none is out. */
  unansweredSeconds: number | undefined;
  /** The activity up to which the shard is known to have answered all that it can. */
  provenActivity = 0;
  #pingedActivity = 0;
  readonly #line: WindowLine;
  readonly #listener: WindowListener;
  readonly #onClose: () => void;

  constructor(address: string, dial: DialWindow, listener: WindowListener, onClose: () => void) {
    this.address = address;
    this.#listener = listener;
    this.#onClose = onClose;
    this.#line = dial(address, this);
  }

  send(request: ExchangeRequest, onSent?: () => void): void {
    this.activity++;
    this.#line.send(request, onSent);
  }

  ping(): void {
    // The first request holds the hello.
    if (this.activity === 0 || this.unansweredSeconds !== undefined) return;
    this.unansweredSeconds = 0;
    this.#pingedActivity = this.activity;
    const ping = { ...commandFor(0, 0, 0, { $case: "attach", value: {} }), id: PING_ID };
    this.#line.send({ hello: undefined, commands: [ping] });
  }

  onResponse(response: ExchangeResponse): void {
    this.wasReached = true;
    if (this.unansweredSeconds !== undefined) {
      const replies = response.replies.filter(({ id }) => id !== PING_ID);
      const isAnswered = replies.length < response.replies.length;
      this.unansweredSeconds = isAnswered ? undefined : 0;
      if (isAnswered) this.provenActivity = this.#pingedActivity;
      if (replies.length === 0 && !response.failure) return;
      response = { ...response, replies };
    }
    this.activity++;
    this.#listener.onResponse(response);
  }

  onLost(error: MpiError): void {
    this.#listener.onLost(error);
  }

  close(): void {
    this.#onClose();
    this.#line.close();
  }
}

/**
 * Pings the window shards of a rank that waits. The answer proves that no command is still on its way, and a
 * lease without one shows a shard that is frozen or cut off.
 */
export class ShardWatch {
  readonly #lines = new Set<WatchedLine>();
  readonly #settings: Settings;
  #closedActivity = 0;

  constructor(settings: Settings) {
    this.#settings = settings;
  }

  wrap(dial: DialWindow): DialWindow {
    return (address, listener) => {
      const line: WatchedLine = new WatchedLine(address, dial, listener, () => {
        if (this.#lines.delete(line)) this.#closedActivity += line.activity + 1;
      });
      this.#lines.add(line);
      return line;
    };
  }

  get activity(): number {
    return [...this.#lines].reduce((sum, { activity }) => sum + activity, this.#closedActivity);
  }

  get isSettled(): boolean {
    return [...this.#lines].every(({ activity, provenActivity }) => activity === provenActivity);
  }

  ping(): void {
    for (const line of this.#lines) line.ping();
  }

  /** Counts `seconds` in which this rank's event loop was free to hear an answer. */
  pass(seconds: number): void {
    const { leaseSeconds, joinTimeoutSeconds } = this.#settings;
    for (const line of [...this.#lines]) {
      if (line.unansweredSeconds === undefined) continue;
      line.unansweredSeconds += seconds;
      // Services start in any order.
      const limit = leaseSeconds + (line.wasReached ? 0 : joinTimeoutSeconds);
      if (line.unansweredSeconds < limit) continue;
      const detail = `the window shard at ${line.address} has been silent for ${limit} s: it is frozen or cut off`;
      line.onLost(new MpiError("MPI_ERR_PROC_FAILED", detail));
    }
  }
}
