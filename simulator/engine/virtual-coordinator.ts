import { randomBytes } from "node:crypto";
import { MpiError } from "../../lib/errors";
import { seededRandom } from "../../lib/random";
import { Coordinator } from "../../services/coordinator/core/coordinator";
import type { ControlLine, ControlListener } from "../../services/rank/ports/control";
import { ResumingLine } from "../../services/rank/resuming-line";
import type { Stage } from "./virtual-rank";

export interface Outage {
  readonly atSeconds: number;
  readonly untilSeconds: number;
}

/** One life of the coordinator's process. */
interface Life {
  readonly core: Coordinator;
  readonly listeners: Set<() => void>;
  /** How many more events it sends before it dies. */
  breath: number;
}

/** The production coordinator in virtual time. After an outage, a new one that knows nothing takes its place. */
export class VirtualCoordinator {
  readonly #stage: Stage;
  readonly #windowAddresses: readonly string[];
  readonly #outages: readonly Outage[];
  readonly #patienceSeconds: number;
  readonly #dialling = new Set<(life: Life) => void>();
  readonly #giveUps: ((error: MpiError) => void)[] = [];
  #life: Life | undefined;
  #lanes = 0;

  /** `outages` are in order, and apart. Ranks give up after `patienceSeconds` of one. */
  constructor(
    stage: Stage,
    windowAddresses: readonly string[],
    outages: readonly Outage[],
    patienceSeconds: number,
  ) {
    this.#stage = stage;
    this.#windowAddresses = windowAddresses;
    this.#outages = outages;
    this.#patienceSeconds = patienceSeconds;
    this.#begin();
  }

  /** Call it once the job has formed. */
  schedule(): void {
    const { agenda, seed, ranks } = this.#stage;
    const random = seededRandom(seed);
    for (const outage of this.#outages) {
      // A seed lets it die in the middle of its next answers, so that only some ranks have theirs.
      const breath = seed === 0 ? 0 : Math.floor(random() * 2 * ranks.length);
      agenda.at(outage.atSeconds, 0, () => this.#strike(outage, breath));
    }
  }

  /** A rank's line. */
  connect(): ControlLine {
    const line = this.#life ? this.#lineTo(this.#life) : this.#brokenLine();
    if (this.#outages.length === 0) return line;
    const resuming = new ResumingLine(line, (onReached) => {
      const reach = (life: Life): void => onReached(this.#lineTo(life));
      const attempt = (): void => {
        if (this.#life && this.#dialling.delete(reach)) reach(this.#life);
      };
      this.#dialling.add(reach);
      this.#newLane()(attempt);
      return () => this.#dialling.delete(reach);
    });
    return {
      listen: (listener) => {
        this.#giveUps.push((error) => listener.onLost(error));
        resuming.listen(listener);
      },
      send: (request) => resuming.send(request),
      close: () => resuming.close(),
    };
  }

  #strike({ atSeconds, untilSeconds }: Outage, breath: number): void {
    const { agenda } = this.#stage;
    if (breath === 0) this.#die();
    else if (this.#life) this.#life.breath = breath;
    const isFatal = untilSeconds - atSeconds > this.#patienceSeconds;
    agenda.at(Math.min(untilSeconds, atSeconds + this.#patienceSeconds), 0, () => {
      this.#die();
      if (!isFatal) return this.#begin();
      const detail = `lost the coordinator, and none has answered within ${this.#patienceSeconds} s`;
      for (const giveUp of this.#giveUps) giveUp(new MpiError("MPI_ERR_PROC_FAILED", detail));
    });
  }

  #begin(): void {
    const { agenda } = this.#stage;
    const core = new Coordinator({
      windowAddresses: this.#windowAddresses,
      newGeneration: () => randomBytes(8).toString("hex"),
      after: (seconds, expire) => {
        let isSet = Number.isFinite(seconds);
        if (isSet) agenda.at(agenda.now + seconds, 0, () => isSet && life === this.#life && expire());
        return () => (isSet = false);
      },
    });
    const life: Life = (this.#life = { core, listeners: new Set(), breath: Infinity });
    const waiting = [...this.#dialling];
    this.#dialling.clear();
    for (const reach of waiting) reach(life);
  }

  #die(): void {
    for (const onDeath of this.#life?.listeners ?? []) onDeath();
    this.#life = undefined;
  }

  /** Takes no virtual time. */
  #newLane(): (task: () => void) => void {
    const { agenda } = this.#stage;
    const tie = ++this.#lanes;
    return (task) => void agenda.at(agenda.now, tie, task);
  }

  #lineTo(life: Life): ControlLine {
    const [up, down] = [this.#newLane(), this.#newLane()];
    let listener: ControlListener | undefined;
    const ifAlive = (task: () => void): void => up(() => life === this.#life && task());
    const attendance = life.core.attend({
      send: (event) => {
        if (life !== this.#life) return;
        down(() => listener?.onEvent(event));
        if (--life.breath === 0) this.#die();
      },
    });
    if (this.#outages.length > 0) life.listeners.add(() => down(() => listener?.onLost(loss())));
    return {
      listen: (given) => void (listener = given),
      send: (request) => ifAlive(() => attendance.onRequest(request)),
      close: () => ifAlive(() => attendance.onClosed()),
    };
  }

  #brokenLine(): ControlLine {
    const lane = this.#newLane();
    return {
      listen: (listener) => lane(() => listener.onLost(loss())),
      send: () => undefined,
      close: () => undefined,
    };
  }
}

function loss(): MpiError {
  return new MpiError("MPI_ERR_PROC_FAILED", "lost the coordinator");
}
