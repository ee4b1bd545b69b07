import { MAX_RANKS, protocolObjection } from "../../../lib/protocol";
import { Task } from "../../../lib/supervision";
import type { SuperviseRequest as Report } from "../../../proto/generated/rankwire/internal/v1/supervision";
import { Crew, type CrewParts, type LineToSupervisor } from "./crew";

const MAX_CREWS = 4096;

/** What a supervisor's line reports to the coordinator. */
export interface Supervision {
  onReport(report: Report): void;
  onClosed(): void;
}

function objection(report: Report, terms = report): string | undefined {
  const { job, size, firstRank, rankCount, leaseSeconds } = report;
  if (size > MAX_RANKS || rankCount < 1 || firstRank + rankCount > size)
    return `there are no ${rankCount} ranks from rank ${firstRank} in a job of ${size}`;
  if (!(leaseSeconds > 0)) return `a lease cannot be ${leaseSeconds} s`;
  const flags = { size: "--size", restarts: "--restarts", faultTolerant: "--fault-tolerant" };
  const differing = (["size", "restarts", "faultTolerant"] as const).find(
    (name) => report[name] !== terms[name],
  );
  return differing && `the ranks of job "${job}" differ in ${flags[differing]}: give all of them the same`;
}

/** The supervised jobs, by name. One with a run ID is kept after its end, for the pods that come late. */
export class Crews {
  readonly #byJob = new Map<string, Crew>();
  readonly #partsFor: (job: string) => CrewParts;

  constructor(partsFor: (job: string) => CrewParts) {
    this.#partsFor = partsFor;
  }

  of(job: string): Crew | undefined {
    return this.#byJob.get(job);
  }

  all(): Crew[] {
    return [...this.#byJob.values()];
  }

  supervise(line: LineToSupervisor): Supervision {
    let place: { readonly crew: Crew; readonly report: Report } | undefined;
    const answer = (task: Task, notice: string): void =>
      line.send({ standing: undefined, task, excused: true, notice });
    return {
      onReport: (report) => {
        const { job, runId } = report;
        const fault = protocolObjection(report.protocolVersion) ?? objection(report);
        if (fault !== undefined) return answer(Task.Refused, fault);
        const crew = this.#crewFor(report);
        if (crew === undefined)
          return answer(Task.Refused, `the coordinator has ${MAX_CREWS} supervised jobs, which is its limit`);
        if (crew.terms.runId !== runId) return answer(Task.Wait, `waiting for another job "${job}" to end`);
        const difference = objection(report, crew.terms);
        if (difference !== undefined) return answer(Task.Refused, difference);
        place = { crew, report };
        crew.onReport(line, report);
      },
      onClosed: () => place?.crew.onClosed(line, place.report),
    };
  }

  #crewFor(report: Report): Crew | undefined {
    const { job, runId, orders } = report;
    const known = this.#byJob.get(job);
    const isOfAnotherRun = runId === "" ? orders === undefined : runId !== known?.terms.runId;
    if (known && !(isOfAnotherRun && (known.hasEnded || known.isEmpty))) return known;
    this.#byJob.delete(job);
    if (this.#byJob.size >= MAX_CREWS) {
      const oldest = this.all().find(({ isEmpty }) => isEmpty);
      if (oldest === undefined) return undefined;
      this.#byJob.delete(oldest.terms.job);
    }
    const crew = new Crew(report, this.#partsFor(job));
    this.#byJob.set(job, crew);
    return crew;
  }
}
