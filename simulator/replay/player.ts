import { MpiError, toFailure } from "../../lib/errors";
import type { Communicator } from "../../services/rank/api/communicators/communicator";
import type { VirtualClock } from "../engine/virtual-clock";
import type { Platform } from "../platform/platform";
import type { SimulatedRank } from "../simulation";
import type { Step } from "./action";
import { COLLECTIVE_ACTIONS, type Zeros } from "./collective-actions";
import { LineFields } from "./fields";
import { MESSAGE_ACTIONS } from "./message-actions";
import { Requests } from "./requests";
import type { Trace, TraceLine } from "./trace";

const ACTIONS = new Map(Object.entries({ ...MESSAGE_ACTIONS, ...COLLECTIVE_ACTIONS }));

/** Does one rank's lines. */
export class Player {
  readonly world: Communicator;
  readonly clock: VirtualClock;
  readonly requests: Requests;
  readonly zeros: Zeros;
  /** The line that it is at, or its last. */
  line: TraceLine | undefined;
  /** "draining" is the wait, after the last line, for requests that the trace left open. */
  state: "playing" | "draining" | "done" = "playing";
  actionCount = 0;
  readonly #lines: Generator<TraceLine, void>;
  #defaultTypeBytes = 1;

  constructor({ world, rank }: SimulatedRank, trace: Trace, platform: Platform, zeros: Zeros) {
    this.world = world;
    this.clock = rank.clock;
    this.requests = new Requests(world, rank, platform);
    this.zeros = zeros;
    this.#lines = trace.linesOf(world.rank);
  }

  async play(): Promise<void> {
    try {
      for (this.line of this.#lines) {
        const waiting = this.#parse(this.line)(this);
        if (waiting) await waiting;
        this.actionCount++;
      }
      this.state = "draining";
      await this.requests.waitAll();
      this.state = "done";
    } catch (thrown) {
      if (!(thrown instanceof MpiError) || thrown.code === "MPI_ERR_BAD_FILE") throw thrown;
      throw new MpiError(thrown.code, `${this.line!.path}:${this.line!.number}: ${toFailure(thrown).detail}`);
    }
  }

  /** Throws for the first bad line among those that it has not come to. */
  checkRest(): void {
    for (const line of this.#lines) this.#parse(line);
  }

  #parse(line: TraceLine): Step {
    const fields = new LineFields(line, this.world.size, this.#defaultTypeBytes);
    const action = ACTIONS.get(fields.action);
    if (action === undefined)
      throw fields.error(`expected one of the actions ${[...ACTIONS.keys()].join(", ")}`);
    if (fields.action === "init") this.#defaultTypeBytes = fields.remaining > 0 ? 8 : 1;
    fields.usage = action.usage;
    const step = action.parse(fields);
    fields.end();
    return step;
  }
}
