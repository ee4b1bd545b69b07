import { startInProcess } from "../job/in-process";
import { bothObservers } from "../services/rank/both-observers";
import type { ControlLine } from "../services/rank/ports/control";
import type { Session } from "../services/rank/session";
import { rankObservers } from "../services/rank/tracing";
import { warnerFor } from "../services/rank/warnings";
import { Agenda } from "./engine/agenda";
import { Fabric } from "./engine/fabric";
import { Timeline } from "./engine/timeline";
import { type Stage, VirtualRank } from "./engine/virtual-rank";
import { virtualShards } from "./engine/window-lines";
import type { Plan } from "./options";
import type { Prediction } from "./outcome";
import { placeRanks } from "./platform/platform";

/** The production coordinator, ranks and window service, joined by a virtual network. */
export class VirtualJob {
  readonly stage: Stage;
  /** Set once a rank has told the coordinator to end the job. */
  aborting = false;
  readonly #plan: Plan;
  readonly #controlLines: ControlLine[] = [];

  constructor(plan: Plan) {
    const { platform, size, seed, jitterSeconds } = plan;
    const agenda = new Agenda();
    const ranks: VirtualRank[] = [];
    const timeline = plan.timeline ? new Timeline() : undefined;
    const fabric = new Fabric(agenda, platform);
    this.#plan = plan;
    this.stage = { agenda, fabric, platform, ranks, seed, jitterSeconds, timeline, stirred: new Set() };
    for (const node of placeRanks(platform, size))
      ranks.push(new VirtualRank(this.stage, ranks.length, node));
  }

  /** Takes no virtual time. */
  async start(): Promise<Session[]> {
    const { agenda, ranks } = this.stage;
    const { settings } = this.#plan;
    const trace = this.#plan.traced ? await rankObservers(settings) : undefined;
    // Spans are in virtual time, counted from the real time of the start.
    const startMs = Date.now();
    let lanes = 0;
    const sessions = startInProcess({
      settings,
      members: ranks.map(({ index, socket }) => {
        const node = `node-${socket.node}`;
        return { address: "", node, host: node, process: `process-${index}` };
      }),
      newLane: () => {
        const tie = ++lanes;
        return (task) => void agenda.at(agenda.now, tie, task);
      },
      shards: virtualShards(this.stage, settings),
      tapControl: (rank, line) => this.#severable(ranks[rank]!, line),
      equip: (roster) => {
        const rank = ranks[roster.rank]!;
        const { transport, clock } = rank;
        const tracer = trace?.(roster, () => startMs + clock.time * 1000);
        return { transport, clock, observer: bothObservers(tracer, rank), warn: warnerFor(roster.rank) };
      },
    });
    agenda.advance();
    return sessions;
  }

  /** As with a killed process, the rank hears and says nothing more, and its line to the coordinator closes. */
  kill(rank: VirtualRank): void {
    rank.clock.stopped = true;
    rank.endedAt ??= this.stage.agenda.now;
    rank.transport.close();
    this.#controlLines[rank.index]!.close();
  }

  predict(): Prediction {
    const { agenda, fabric, ranks, seed, timeline } = this.stage;
    const seconds = agenda.now;
    return {
      seconds,
      seed,
      ...fabric.traffic,
      ranks: ranks.map(({ clock: { computeSeconds, overheadSeconds } }) => ({
        computeSeconds,
        overheadSeconds,
        waitSeconds: Math.max(0, seconds - computeSeconds - overheadSeconds),
      })),
      ...(timeline && { timeline: { spans: timeline.spans, dropped: timeline.dropped } }),
    };
  }

  #severable({ clock, index }: VirtualRank, line: ControlLine): ControlLine {
    this.#controlLines[index] = line;
    return {
      listen: (listener) =>
        line.listen({
          onEvent: (event) => {
            if (!clock.stopped) listener.onEvent(event);
          },
          onLost: (error) => listener.onLost(error),
        }),
      send: (request) => {
        if (clock.stopped) return;
        this.aborting ||= request.$case === "abort";
        line.send(request);
      },
      close: () => line.close(),
    };
  }
}
