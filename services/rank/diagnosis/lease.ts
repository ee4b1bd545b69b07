// Both leases of a real rank: the one that it holds from the coordinator, and those of its services with it.
import { join } from "node:path";
import { threadId, Worker } from "node:worker_threads";
import { MpiError } from "../../../lib/errors";
import type { Settings } from "../../../lib/settings";
import type { ControlLine, ControlListener, Roster } from "../ports/control";
import { Journal } from "./journal";
import type { Reminder } from "./lease-thread";
import type { LeaseOrders } from "./renewer";
import { ShardWatch } from "./shard-watch";
import type { Probes } from "./reporter";
import { Wakers } from "./wakers";

const TICKS_PER_LEASE = 10;

/** A line that looks for another coordinator when it has lost one. */
interface Resumable extends ControlLine {
  /** Why it has none. */
  readonly absence: string | undefined;
  abandon(why: string): void;
}

/**
 * A control line that is lost when no coordinator has answered for too long, and that keeps the rank's own lease while the
 * program holds the event loop. Silence is counted in ticks, so that the time in which this rank computes or is
 * suspended is held against nobody.
 */
export class LeasedLine implements ControlLine, Probes {
  readonly journal = new Journal();
  readonly shards: ShardWatch;
  readonly #wakers = new Wakers();
  readonly #line: Resumable;
  readonly #address: string;
  readonly #settings: Settings;
  readonly #tickSeconds: number;
  #timer: NodeJS.Timeout | undefined;
  #thread: Worker | undefined;
  #silentTicks = 0;
  #absentTicks = 0;
  #hasRoster = false;

  constructor(line: Resumable, address: string, settings: Settings) {
    this.#line = line;
    this.#address = address;
    this.#settings = settings;
    this.#tickSeconds = Math.min(settings.leaseSeconds / TICKS_PER_LEASE, 3600);
    this.shards = new ShardWatch(settings);
  }

  listen(listener: ControlListener): void {
    this.#timer = setInterval(() => this.#tick(listener), this.#tickSeconds * 1000).unref();
    this.#line.listen({
      onEvent: (event) => {
        this.#silentTicks = 0;
        if (event.$case === "roster") this.#startThread(event.value);
        if (event.$case === "poll" && event.value.wantsStack) this.#thread?.postMessage("stack");
        listener.onEvent(event);
      },
      onLost: (error) => listener.onLost(error),
    });
  }

  send(request: Parameters<ControlLine["send"]>[0]): void {
    this.#line.send(request);
  }

  remind(reminder: Reminder): void {
    this.#thread?.postMessage(reminder);
  }

  outside(): Promise<string[]> {
    return this.#wakers.list();
  }

  close(): void {
    clearInterval(this.#timer);
    this.#wakers.close();
    void this.#thread?.terminate();
    this.#line.close();
  }

  #tick(listener: ControlListener): void {
    const { leaseSeconds, joinTimeoutSeconds } = this.#settings;
    this.journal.noteTurn();
    this.shards.pass(this.#tickSeconds);
    const { absence } = this.#line;
    this.#absentTicks = absence === undefined ? 0 : this.#absentTicks + 1;
    const silentSeconds = ++this.#silentTicks * this.#tickSeconds;
    const silence = (limit: number): string =>
      `the coordinator at ${this.#address} has been silent for ${limit} s: it is frozen or cut off`;
    // Until the job has formed, the coordinator has nothing to say.
    const isForming = !this.#hasRoster && !this.#settings.join;
    let detail: string | undefined;
    if (absence !== undefined && this.#absentTicks * this.#tickSeconds >= joinTimeoutSeconds)
      detail = `${absence}, and none has answered there within ${joinTimeoutSeconds} s`;
    else if (isForming && silentSeconds >= leaseSeconds + joinTimeoutSeconds)
      detail = absence ?? silence(leaseSeconds + joinTimeoutSeconds);
    else if (!isForming && silentSeconds >= leaseSeconds) {
      this.#silentTicks = 0;
      this.#line.abandon(silence(leaseSeconds));
    }
    if (detail === undefined) return;
    this.close();
    listener.onLost(new MpiError("MPI_ERR_PROC_FAILED", detail));
  }

  /** Before the program can run: once it holds the event loop, nothing could start the thread. */
  #startThread({ job, generation, rank }: Roster): void {
    this.#hasRoster = true;
    const workerData: LeaseOrders = {
      coordinator: this.#address,
      settings: this.#settings,
      identity: { job, generation, rank },
      journal: this.journal.buffer,
      tickSeconds: this.#tickSeconds,
      threadId,
    };
    // Nothing of the program's loads in the thread: no --require, no NODE_OPTIONS and no debugger.
    const options = { workerData, execArgv: [], env: {}, resourceLimits: { maxYoungGenerationSizeMb: 1 } };
    this.#thread = new Worker(join(__dirname, "lease-thread.js"), options);
    this.#thread.unref();
    // As when a bundler has left the file behind. The rank is then alive only while its event loop turns.
    this.#thread.on("error", () => undefined);
  }
}
