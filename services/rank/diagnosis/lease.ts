// Both leases of a real rank: the one that it holds from the coordinator, and those of its services with it.
import { join } from "node:path";
import { Worker } from "node:worker_threads";
import { MpiError } from "../../../lib/errors";
import type { Settings } from "../../../lib/settings";
import type { ControlLine, ControlListener, Roster } from "../ports/control";
import { Journal } from "./journal";
import type { LeaseOrders } from "./renewer";
import { ShardWatch } from "./shard-watch";
import type { Probes } from "./reporter";
import { Wakers } from "./wakers";

const TICKS_PER_LEASE = 10;

/**
 * A control line that is lost when the coordinator falls silent, and that keeps the rank's own lease while the
 * program holds the event loop. Silence is counted in ticks, so that the time in which this rank computes or is
 * suspended is held against nobody.
 */
export class LeasedLine implements ControlLine, Probes {
  readonly journal = new Journal();
  readonly shards: ShardWatch;
  readonly #wakers = new Wakers();
  readonly #line: ControlLine;
  readonly #address: string;
  readonly #settings: Settings;
  readonly #tickSeconds: number;
  #timer: NodeJS.Timeout | undefined;
  #thread: Worker | undefined;
  #silentTicks = 0;
  #hasRoster = false;

  constructor(line: ControlLine, address: string, settings: Settings) {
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
        listener.onEvent(event);
      },
      onLost: (error) => listener.onLost(error),
    });
  }

  send(request: Parameters<ControlLine["send"]>[0]): void {
    this.#line.send(request);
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
    // Until the job has formed, the coordinator has nothing to say.
    const limit = leaseSeconds + (this.#hasRoster ? 0 : joinTimeoutSeconds);
    if (++this.#silentTicks * this.#tickSeconds < limit) return;
    this.close();
    const detail = `the coordinator at ${this.#address} has been silent for ${limit} s: it is frozen or cut off`;
    listener.onLost(new MpiError("MPI_ERR_PROC_FAILED", detail));
  }

  /** Before the program can run: once it holds the event loop, nothing could start the thread. */
  #startThread({ job, generation, rank }: Roster): void {
    this.#hasRoster = true;
    const workerData: LeaseOrders = {
      coordinator: this.#address,
      settings: this.#settings,
      seat: { job, generation, rank },
      journal: this.journal.buffer,
      tickSeconds: this.#tickSeconds,
    };
    // Nothing of the program's loads in the thread: no --require, no NODE_OPTIONS and no debugger.
    const options = { workerData, execArgv: [], env: {}, resourceLimits: { maxYoungGenerationSizeMb: 1 } };
    this.#thread = new Worker(join(__dirname, "lease-thread.js"), options);
    this.#thread.unref();
    // As when a bundler has left the file behind. The rank is then alive only while its event loop turns.
    this.#thread.on("error", () => undefined);
  }
}
