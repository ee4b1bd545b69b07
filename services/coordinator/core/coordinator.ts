import type { Failure } from "../../../lib/errors";
import { MAX_RANKS, protocolObjection } from "../../../lib/protocol";
import { formatRanks } from "../../../lib/rank-list";
import type {
  JobFailed,
  Join,
  RenewRequest,
  RenewResponse,
  Resume,
  Roster,
} from "../../../proto/generated/rankwire/internal/v1/coordinator";
import type { JobStatus } from "../../../proto/generated/rankwire/internal/v1/diagnosis";
import type { Attendance, Attendee } from "./attendee";
import type { CrewParts, LineToSupervisor } from "./crew";
import { Crews, type Supervision } from "./crews";
import { Gathering, type History } from "./gathering";
import { Job } from "./job";
import { type Applicant, Lobby } from "./lobby";
import { resumeMalformation } from "./malformed";
import { Newcomers } from "./newcomers";
import { Outcomes, statusWithoutRanks } from "./outcomes";
import { describeMixedPrograms } from "./program-versions";

export const MAX_JOBS = 4096;

/** Follows one job. */
export interface JobObservation {
  readonly traceStartMs: number;
  ended(failure: JobFailed | undefined): void;
}

export interface CoordinatorParts {
  readonly windowAddresses: readonly string[];
  /** By address, for the shards that are on every rank's node. */
  readonly windowSocketPaths?: Readonly<Record<string, string>>;
  readonly newGeneration: () => string;
  /** Starts a timer, and gives the function that cancels it. */
  readonly after: (seconds: number, expire: () => void) => () => void;
  /** `traceStartMs` is given for a job that began at another coordinator. */
  readonly onJobStarted?:
    ((job: string, generation: string, size: number, traceStartMs?: number) => JobObservation) | undefined;
  readonly onJobFailed?: ((job: string, failure: JobFailed) => void) | undefined;
  readonly onJobFormed?: ((job: string) => void) | undefined;
  /** A fault-tolerant job goes on without this rank. */
  readonly onRankFailed?: ((job: string, rank: number, cause: Failure) => void) | undefined;
  /** The other turns in a job's life, in words: a wait, a restart, growth, success. */
  readonly onNews?: ((job: string, text: string, isFailure: boolean) => void) | undefined;
}

interface Forming {
  readonly lobby: Lobby;
  readonly attempt: number;
  readonly cancelTimeout: () => void;
}

function refusal(detail: string, code = "MPI_ERR_OTHER"): JobFailed {
  return { cause: { code, detail }, exitCode: 1, report: "" };
}

function refuse({ attendee }: { readonly attendee: Attendee }, detail: string, code?: string): void {
  attendee.send({ $case: "jobFailed", value: refusal(detail, code) });
}

function describeStale(job: string): string {
  return `this rank is stale: job "${job}" is running with all of its ranks, and takes no replacement. To add a rank, start it with --join`;
}

/** Forms jobs by name. Once a job has ended, its name is free for a new generation. */
export class Coordinator {
  readonly #parts: CoordinatorParts;
  readonly #forming = new Map<string, Forming>();
  readonly #running = new Map<string, Job>();
  /** By generation: the ranks of an old one must not keep those of the current one out. */
  readonly #gatherings = new Map<string, Gathering>();
  readonly #observations = new Map<string, JobObservation | undefined>();
  readonly #outcomes = new Outcomes();
  readonly #newcomers: Newcomers;
  readonly #crews = new Crews((job) => this.#crewParts(job));
  readonly #enrolments = new WeakMap<Attendee, { readonly at: Job | Gathering; readonly rank: number }>();

  constructor(parts: CoordinatorParts) {
    this.#parts = parts;
    const isRunning = (job: string): boolean => this.#rostersOf(job).length > 0 || this.#forming.has(job);
    this.#newcomers = new Newcomers({ after: parts.after, isRunning, refuse });
  }

  attend(attendee: Attendee): Attendance {
    let candidate: Applicant | undefined;
    return {
      onRequest: (request) => {
        const enrolment = this.#enrolments.get(attendee);
        if (enrolment) enrolment.at.onRequest(enrolment.rank, request, attendee);
        else if (request.$case === "join") candidate ??= this.#join(attendee, request.value);
        else if (request.$case === "resume") this.#resume(attendee, request.value);
      },
      onClosed: () => {
        const enrolment = this.#enrolments.get(attendee);
        if (enrolment) enrolment.at.onClosed(enrolment.rank, attendee);
        else if (candidate) this.#leave(candidate);
      },
    };
  }

  supervise(line: LineToSupervisor): Supervision {
    return this.#crews.supervise(line);
  }

  /** A generation that is unknown here may be one whose ranks all compute, and have yet to come back. */
  renew(request: RenewRequest): RenewResponse {
    const job = this.#running.get(request.job);
    if (job?.roster.generation === request.generation) return { ended: job.renew(request) };
    this.#gatherings.get(request.generation)?.renew(request.rank);
    const detail = this.#whyOver(request);
    return { ended: detail === undefined ? undefined : { code: "MPI_ERR_PROC_FAILED", detail } };
  }

  /** Of the job with this name, or of all for "". A job's last outcome is listed until its name runs again. */
  async status(name: string): Promise<JobStatus[]> {
    const isWanted = (job: string): boolean => name === "" || job === name;
    const running = [...this.#running].filter(([job]) => isWanted(job));
    const reports = await Promise.all(
      running.map(async ([job, state]) => {
        const status = await state.status();
        const waiting = this.#newcomers.of(job).length;
        const detail = waiting > 0 ? `ranks that wait to join: ${waiting}` : "";
        return status ? [{ ...status, job, state: "running", size: state.members.length, detail }] : [];
      }),
    );
    const current = [
      ...[...this.#gatherings.values()].map(({ roster: { job, members }, awaited }) =>
        statusWithoutRanks(
          job,
          "resuming",
          members.length,
          `waiting for ${formatRanks(awaited)} to come back`,
        ),
      ),
      ...[...this.#forming].map(([job, { lobby }]) =>
        statusWithoutRanks(job, "forming", lobby.size, lobby.describeMissing()),
      ),
    ];
    const supervised = this.#crews
      .all()
      .map((crew) => crew.status() ?? statusWithoutRanks(crew.terms.job, "running", crew.terms.size));
    const listed = new Set([...this.#running.keys(), ...current.map(({ job }) => job)]);
    const others = [...supervised, ...this.#outcomes.all()].filter(
      ({ job }) => !listed.has(job) && listed.add(job),
    );
    return [...reports.flat(), ...[...current, ...others].filter(({ job }) => isWanted(job))];
  }

  #join(attendee: Attendee, join: Join): Applicant | undefined {
    const member = join.member ?? { address: "", node: "", process: "", host: "" };
    const candidate = { attendee, join, member };
    const objection = this.#objection(candidate);
    if (objection !== undefined) {
      refuse(candidate, objection);
      return undefined;
    }
    if (this.#gatheringsOf(join.job).some((gathering) => this.#adopt(gathering, candidate))) return candidate;
    if (join.isNewcomer) {
      this.#newcomers.add(candidate);
      return candidate;
    }
    const { lobby } = this.#forming.get(join.job) ?? this.#openLobby(join);
    lobby.admit(candidate);
    if (lobby.count === lobby.size) this.#start(join.job, lobby.inRankOrder());
    return candidate;
  }

  #objection(candidate: Applicant): string | undefined {
    const { job, size, protocolVersion, attempt = 0, isNewcomer } = candidate.join;
    const { supervisor } = candidate.member;
    const foreign = protocolObjection(protocolVersion);
    if (foreign !== undefined) return foreign;
    const forming = this.#forming.get(job);
    const isOutdated = supervisor !== undefined && this.#crews.of(job)?.admits(attempt, supervisor) === false;
    if (isOutdated || (!isNewcomer && forming && forming.attempt !== attempt))
      return `this rank is stale: it belongs to another attempt of job "${job}"`;
    if (isNewcomer) return undefined;
    if (size < 1 || size > MAX_RANKS) return `a job has 1 to ${MAX_RANKS} ranks, not ${size}`;
    if (this.#running.has(job)) return describeStale(job);
    return (
      (forming ? undefined : this.#overload()) ?? (forming?.lobby ?? new Lobby(size)).objection(candidate)
    );
  }

  #overload(): string | undefined {
    const isFull = this.#forming.size + this.#running.size + this.#gatherings.size >= MAX_JOBS;
    return isFull ? `the coordinator has ${MAX_JOBS} jobs, which is its limit` : undefined;
  }

  #openLobby({ job, size, timeoutSeconds, attempt = 0 }: Join): Forming {
    const lobby = new Lobby(size);
    const expire = (): void => {
      const detail =
        `job "${job}" did not form within ${timeoutSeconds} s: ${lobby.describeMissing()}. ` +
        "Start the others, or raise RANKWIRE_JOIN_TIMEOUT_SECONDS";
      this.#outcomes.add(job, size, refusal(detail));
      this.#parts.onJobFailed?.(job, refusal(detail));
      this.#dismissLobby(job, detail);
      this.#crews.of(job)?.onJobFailed({ roster: { attempt, members: [] }, failure: refusal(detail) });
    };
    const forming = { lobby, attempt, cancelTimeout: this.#parts.after(timeoutSeconds, expire) };
    this.#forming.set(job, forming);
    return forming;
  }

  #closeLobby(job: string): void {
    this.#forming.get(job)?.cancelTimeout();
    this.#forming.delete(job);
  }

  #dismissLobby(job: string, why: string): void {
    for (const candidate of this.#forming.get(job)?.lobby.present() ?? []) refuse(candidate, why);
    this.#closeLobby(job);
  }

  /** Before the roster nobody depends on a rank, so another process may take its place. */
  #leave(candidate: Applicant): void {
    this.#newcomers.remove(candidate);
    const lobby = this.#forming.get(candidate.join.job)?.lobby;
    if (!lobby?.present().includes(candidate)) return;
    lobby.leave(candidate);
    if (lobby.count === 0) this.#closeLobby(candidate.join.job);
  }

  #start(name: string, ranks: readonly Applicant[]): void {
    this.#closeLobby(name);
    const generation = this.#parts.newGeneration();
    const observation = this.#parts.onJobStarted?.(name, generation, ranks.length);
    this.#observations.set(generation, observation);
    const { faultTolerant, vigilance, attempt, isResumable } = ranks[0]!.join;
    const roster = {
      ...{ job: name, generation, rank: 0, growths: [], faultTolerant, vigilance, attempt, isResumable },
      traceStartMs: observation?.traceStartMs,
      members: ranks.map(({ member }) => member),
      windowAddresses: [...this.#parts.windowAddresses],
      windowSocketPaths: { ...this.#parts.windowSocketPaths },
    };
    const job = this.#run({ roster, failures: [], epoch: 0 });
    this.#parts.onJobFormed?.(name);
    job.welcome(ranks.map(({ attendee }) => attendee));
    const programs = ranks.map(({ join }) => join.program);
    const warning = describeMixedPrograms(programs);
    if (warning !== undefined) job.warn(programs.findIndex(Boolean), warning);
  }

  #run(history: History): Job {
    const { job: name } = history.roster;
    const job: Job = new Job(history, {
      after: this.#parts.after,
      onEnrolled: (attendee, rank) => this.#enrolments.set(attendee, { at: job, rank }),
      hasNewcomers: () => this.#newcomers.of(name).length > 0,
      takeNewcomers: (most) => {
        const taken = this.#newcomers.take(name, most);
        if (taken.length > 0) this.#parts.onNews?.(name, `ranks that join: ${taken.length}`, false);
        return taken;
      },
      onRankFailed: (rank, cause) => {
        this.#parts.onRankFailed?.(name, rank, cause);
        this.#crews
          .of(name)
          ?.excuse((supervisor, was) => was || supervisor === job.members[rank]!.supervisor);
      },
      onDetached: () => this.#regather(job),
      onEnd: (failure) => {
        this.#running.delete(name);
        this.#onEnd(job.roster, failure);
        if (failure || !job.roster.faultTolerant) return;
        const finishers = new Set(job.members.map(({ supervisor }) => supervisor));
        for (const rank of job.failed.keys()) finishers.delete(job.members[rank]!.supervisor);
        this.#crews.of(name)?.excuse((supervisor) => !finishers.has(supervisor));
      },
    });
    this.#running.set(name, job);
    this.#dismissLobby(name, describeStale(name));
    for (const other of this.#gatheringsOf(name)) other.fail(refusal(`job "${name}" has started again`));
    return job;
  }

  #onEnd({ job, generation, members, attempt = 0 }: Roster, failure: JobFailed | undefined): void {
    this.#observations.get(generation)?.ended(failure);
    this.#observations.delete(generation);
    this.#outcomes.close(generation, failure?.cause?.detail ?? `job "${job}" has ended`);
    // A generation that another has overtaken is no news.
    if (this.#rostersOf(job).length > 0) return;
    this.#outcomes.add(job, members.length, failure);
    if (failure) this.#parts.onJobFailed?.(job, failure);
    else this.#parts.onNews?.(job, "succeeded: every rank has finalized", false);
    for (const newcomer of this.#newcomers.take(job))
      refuse(
        newcomer,
        `job "${job}" has ${failure ? "failed" : "ended"} before it took this rank in with grow()`,
      );
    if (failure === undefined) return;
    const failed = { roster: { attempt, members }, failure };
    this.#outcomes.keepForSupervisors(job, failed);
    this.#crews.of(job)?.onJobFailed(failed);
  }

  #whyOver({ job, generation }: Pick<Roster, "job" | "generation">): string | undefined {
    const current = this.#running.get(job)?.roster.generation ?? generation;
    const overtaken = current === generation ? undefined : `job "${job}" has started again without this rank`;
    return this.#outcomes.whyClosed(generation) ?? overtaken;
  }

  #resume(attendee: Attendee, resume: Resume): void {
    const turnAway = (why: string): void => refuse({ attendee }, why, "MPI_ERR_PROC_FAILED");
    const fault = protocolObjection(resume.protocolVersion) ?? resumeMalformation(resume);
    if (fault !== undefined) return turnAway(fault);
    const roster = resume.roster!;
    const { job: name, generation, rank } = roster;
    const job = this.#running.get(name);
    const isKnown = job !== undefined || this.#gatherings.has(generation);
    const objection = this.#whyOver(roster) ?? (isKnown ? job?.whyOut(roster) : this.#overload());
    if (objection !== undefined) return turnAway(objection);
    if (job) this.#regather(job);
    const gathering = this.#gatherings.get(generation) ?? this.#gather(resume as History);
    if (!gathering.admit(attendee, resume)) return turnAway(`job "${name}" has gone on without this rank`);
    this.#enrolments.set(attendee, { at: gathering, rank });
    for (const candidate of [
      ...(this.#forming.get(name)?.lobby.present() ?? []),
      ...this.#newcomers.of(name),
    ])
      if (this.#adopt(gathering, candidate)) this.#leave(candidate);
  }

  /** A rank has given up its line, and what was on its way with it. The job is rebuilt as at a new coordinator. */
  #regather(job: Job): void {
    this.#running.delete(job.roster.job);
    this.#gather(job.disband());
  }

  #gather(history: History): Gathering {
    const { job, generation, members, traceStartMs } = history.roster;
    if (!this.#observations.has(generation))
      this.#observations.set(
        generation,
        this.#parts.onJobStarted?.(job, generation, members.length, traceStartMs),
      );
    const gathering: Gathering = new Gathering(history, {
      after: this.#parts.after,
      onGathered: (gathered) => {
        this.#gatherings.delete(generation);
        this.#parts.onNews?.(job, "goes on, as its ranks have come back", false);
        this.#run(gathered).restore(gathered);
      },
      onFailed: (failure) => {
        this.#gatherings.delete(generation);
        this.#onEnd(gathering.roster, failure);
      },
    });
    this.#gatherings.set(generation, gathering);
    return gathering;
  }

  #adopt(gathering: Gathering, candidate: Applicant): boolean {
    const rank = gathering.adopt(candidate);
    if (rank !== undefined) this.#enrolments.set(candidate.attendee, { at: gathering, rank });
    return rank !== undefined;
  }

  #gatheringsOf(job: string): Gathering[] {
    return [...this.#gatherings.values()].filter(({ roster }) => roster.job === job);
  }

  #rostersOf(job: string): Roster[] {
    return [this.#running.get(job), ...this.#gatheringsOf(job)].flatMap((one) => one?.roster ?? []);
  }

  #crewParts(job: string): CrewParts {
    return {
      after: this.#parts.after,
      jobState: (attempt) => {
        if (this.#rostersOf(job).some((roster) => roster.attempt === attempt)) return "running";
        return this.#forming.get(job)?.attempt === attempt ? "forming" : "absent";
      },
      failedAttemptOf: (supervisor) => this.#outcomes.failedAttemptOf(job, supervisor),
      endJob: (detail) => {
        this.#dismissLobby(job, detail);
        for (const gathering of this.#gatheringsOf(job))
          gathering.fail(refusal(detail, "MPI_ERR_PROC_FAILED"));
        this.#running.get(job)?.fail({ code: "MPI_ERR_PROC_FAILED", detail });
      },
      onNews: (text, isFailure) => this.#parts.onNews?.(job, text, isFailure),
    };
  }
}
