import { bothObservers } from "../services/rank/both-observers";
import { joinSession } from "../services/rank/join-session";
import type { ControlLine } from "../services/rank/ports/control";
import type { Session } from "../services/rank/session";
import { rankObservers } from "../services/rank/tracing";
import { warnerFor } from "../services/rank/warnings";
import { Agenda } from "./engine/agenda";
import { Fabric } from "./engine/fabric";
import { Timeline } from "./engine/timeline";
import { VirtualCoordinator } from "./engine/virtual-coordinator";
import { type Stage, VirtualRank } from "./engine/virtual-rank";
import { virtualShards } from "./engine/window-lines";
import type { SimulationPlan } from "./options";
import type { Prediction } from "./outcome";
import { placeRanks } from "./platform/platform";

/** The production coordinator, ranks and window service, joined by a virtual network. */
export class VirtualJob {
  readonly stage: Stage;
  /** Set once a rank has told the coordinator to end the job. */
  aborting = false;
  readonly #plan: SimulationPlan;
  readonly #controlLines: ControlLine[] = [];

  constructor(plan: SimulationPlan) {
    const { platform, size, seed, jitterSeconds } = plan;
    const agenda = new Agenda();
    const ranks: VirtualRank[] = [];
    const timeline = plan.timeline ? new Timeline() : undefined;
    const fabric = new Fabric(agenda, platform);
    this.#plan = plan;
    this.stage = { agenda, fabric, platform, ranks, seed, jitterSeconds, timeline, stirred: new Set() };
    for (const node of placeRanks(platform, size + plan.joinSeconds.length))
      ranks.push(new VirtualRank(this.stage, ranks.length, node));
    // Until the job takes a newcomer in, nothing waits for it.
    for (const newcomer of ranks.slice(size)) newcomer.endedAt = 0;
  }

  /** Takes no virtual time. Gives the sessions of the first ranks, and later tells of each newcomer's. */
  async start(onNewcomer: (session: Session) => void): Promise<Session[]> {
    const { agenda, ranks } = this.stage;
    const { settings, size, outages, joinSeconds } = this.#plan;
    const trace = this.#plan.traced ? await rankObservers(settings) : undefined;
    // Spans are in virtual time, counted from the real time of the start.
    const startMs = Date.now();
    const shards = virtualShards(this.stage, settings);
    const coordinator = new VirtualCoordinator(
      this.stage,
      shards.addresses,
      outages,
      settings.joinTimeoutSeconds,
    );
    const join = (own: VirtualRank): Promise<Session> => {
      const { index, socket } = own;
      const node = `node-${socket.node}`;
      const control = this.#severable(own, coordinator.connect());
      return joinSession({
        // No rank can be late, and a timer that never ends would hide a deadlock.
        settings: { ...settings, size, rank: index, join: index >= size, joinTimeoutSeconds: Infinity },
        member: { address: "", node, host: node, process: `process-${index}` },
        control,
        equip: (roster) => {
          const rank = ranks[roster.rank]!;
          const { transport, clock } = rank;
          rank.endedAt = undefined;
          const tracer = trace?.(roster, () => startMs + clock.time * 1000);
          const observer = bothObservers(tracer, rank);
          return {
            transport,
            clock,
            observer,
            warn: warnerFor(roster.rank),
            dialWindow: shards.dialerFor(roster.rank),
          };
        },
      });
    };
    const sessions = Promise.all(ranks.slice(0, size).map(join));
    agenda.advance();
    coordinator.schedule();
    joinSeconds.forEach((seconds, index) => {
      // One that the job never takes in is turned away at its end.
      agenda.at(seconds, 0, () => void join(ranks[size + index]!).then(onNewcomer, () => undefined));
    });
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
