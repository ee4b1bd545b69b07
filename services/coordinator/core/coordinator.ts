import type { Failure } from "../../../lib/errors";
import { MAX_RANKS, PROTOCOL_VERSION } from "../../../lib/protocol";
import type {
  JobFailed,
  Join,
  RenewRequest,
  RenewResponse,
} from "../../../proto/generated/rankwire/internal/v1/coordinator";
import type { JobStatus } from "../../../proto/generated/rankwire/internal/v1/diagnosis";
import type { Attendance, Attendee } from "./attendee";
import { Job } from "./job";
import { type Candidate, Lobby } from "./lobby";
import { FailedJobs } from "./failed-jobs";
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
  readonly onJobStarted?: ((job: string, generation: string, size: number) => JobObservation) | undefined;
  readonly onJobFailed?: ((job: string, failure: JobFailed) => void) | undefined;
  readonly onJobFormed?: ((job: string) => void) | undefined;
  /** A fault-tolerant job goes on without this rank. */
  readonly onRankFailed?: ((job: string, rank: number, cause: Failure) => void) | undefined;
}

interface Forming {
  readonly lobby: Lobby;
  readonly cancelTimeout: () => void;
}

function refusal(detail: string): JobFailed {
  return { cause: { code: "MPI_ERR_OTHER", detail }, exitCode: 1, report: "" };
}

/** Forms jobs by name. Once a job has ended, its name is free for a new generation. */
export class Coordinator {
  readonly #parts: CoordinatorParts;
  readonly #forming = new Map<string, Forming>();
  readonly #running = new Map<string, Job>();
  readonly #failedJobs = new FailedJobs();
  readonly #seats = new WeakMap<Attendee, { readonly job: Job; readonly rank: number }>();

  constructor(parts: CoordinatorParts) {
    this.#parts = parts;
  }

  attend(attendee: Attendee): Attendance {
    let candidate: Candidate | undefined;
    return {
      onRequest: (request) => {
        const seat = this.#seats.get(attendee);
        if (seat) seat.job.onRequest(seat.rank, request);
        else if (request.$case === "join") candidate ??= this.#join(attendee, request.value);
      },
      onClosed: () => {
        const seat = this.#seats.get(attendee);
        if (seat) seat.job.onClosed(seat.rank);
        else if (candidate) this.#leave(candidate);
      },
    };
  }

  renew(request: RenewRequest): RenewResponse {
    const job = this.#running.get(request.job);
    if (job?.generation === request.generation) return { ended: job.renew(request) };
    const detail = this.#failedJobs.of(request.job)?.detail ?? `job "${request.job}" has ended`;
    return { ended: { code: "MPI_ERR_PROC_FAILED", detail } };
  }

  /** Of the job with this name, or of all for "". A job's last failure is listed until its name runs again. */
  async status(name: string): Promise<JobStatus[]> {
    const isWanted = (job: string): boolean => name === "" || job === name;
    const running = [...this.#running].filter(([job]) => isWanted(job));
    const reports = await Promise.all(
      running.map(async ([job, state]) => {
        const status = await state.status();
        return status ? [{ ...status, job, state: "running", size: state.members.length, detail: "" }] : [];
      }),
    );
    const forming = [...this.#forming].map(([job, { lobby }]) => {
      return {
        job,
        state: "forming",
        size: lobby.size,
        detail: lobby.describeMissing(),
        ranks: [],
        stragglers: [],
      };
    });
    const failed = this.#failedJobs.all().filter(({ job }) => !this.#running.has(job));
    return [...reports.flat(), ...[...forming, ...failed].filter(({ job }) => isWanted(job))];
  }

  #join(attendee: Attendee, join: Join): Candidate | undefined {
    const candidate = {
      attendee,
      join,
      member: join.member ?? { address: "", node: "", process: "", host: "" },
    };
    const objection =
      this.#objection(join) ??
      (this.#forming.get(join.job)?.lobby ?? new Lobby(join.size)).objection(candidate);
    if (objection !== undefined) {
      attendee.send({ $case: "jobFailed", value: refusal(objection) });
      return undefined;
    }
    const { lobby } = this.#forming.get(join.job) ?? this.#openLobby(join);
    lobby.admit(candidate);
    if (lobby.count === lobby.size) this.#start(join.job, lobby.seat());
    return candidate;
  }

  #objection({ job, size, protocolVersion }: Join): string | undefined {
    if (protocolVersion !== PROTOCOL_VERSION) {
      return (
        `this rank's copy of rankwire speaks protocol ${protocolVersion}, and the coordinator's speaks ` +
        `${PROTOCOL_VERSION}: use the same version of rankwire everywhere`
      );
    }
    if (size < 1 || size > MAX_RANKS) return `a job has 1 to ${MAX_RANKS} ranks, not ${size}`;
    if (this.#running.has(job)) {
      return `this rank is stale: job "${job}" is running with all of its ranks, and takes no replacement`;
    }
    const full = !this.#forming.has(job) && this.#forming.size + this.#running.size >= MAX_JOBS;
    return full ? `the coordinator has ${MAX_JOBS} jobs, which is its limit` : undefined;
  }

  #openLobby({ job, size, timeoutSeconds }: Join): Forming {
    const lobby = new Lobby(size);
    const expire = (): void => {
      this.#closeLobby(job);
      const failure = refusal(
        `job "${job}" did not form within ${timeoutSeconds} s: ${lobby.describeMissing()}. ` +
          "Start the others, or raise RANKWIRE_JOIN_TIMEOUT_SECONDS",
      );
      this.#onJobFailed(job, size, failure);
      for (const { attendee } of lobby.present()) attendee.send({ $case: "jobFailed", value: failure });
    };
    const forming = { lobby, cancelTimeout: this.#parts.after(timeoutSeconds, expire) };
    this.#forming.set(job, forming);
    return forming;
  }

  #onJobFailed(job: string, size: number, failure: JobFailed): void {
    this.#failedJobs.add(job, size, failure);
    this.#parts.onJobFailed?.(job, failure);
  }

  #closeLobby(job: string): void {
    this.#forming.get(job)?.cancelTimeout();
    this.#forming.delete(job);
  }

  /** Before the roster nobody depends on a rank, so another process may take its place. */
  #leave(candidate: Candidate): void {
    const lobby = this.#forming.get(candidate.join.job)?.lobby;
    if (!lobby?.present().includes(candidate)) return;
    lobby.leave(candidate);
    if (lobby.count === 0) this.#closeLobby(candidate.join.job);
  }

  #start(name: string, ranks: readonly Candidate[]): void {
    this.#closeLobby(name);
    const generation = this.#parts.newGeneration();
    const observation = this.#parts.onJobStarted?.(name, generation, ranks.length);
    const job = new Job(ranks, {
      generation,
      after: this.#parts.after,
      onRankFailed: (rank, cause) => this.#parts.onRankFailed?.(name, rank, cause),
      onEnd: (failure) => {
        this.#running.delete(name);
        observation?.ended(failure);
        if (failure) this.#onJobFailed(name, ranks.length, failure);
        else this.#failedJobs.forget(name);
      },
    });
    this.#running.set(name, job);
    this.#parts.onJobFormed?.(name);
    const roster = {
      job: name,
      generation,
      traceStartMs: observation?.traceStartMs,
      members: ranks.map(({ member }) => member),
      windowAddresses: [...this.#parts.windowAddresses],
      windowSocketPaths: { ...this.#parts.windowSocketPaths },
    };
    ranks.forEach(({ attendee }, rank) => {
      this.#seats.set(attendee, { job, rank });
      attendee.send({ $case: "roster", value: { ...roster, rank } });
    });
    const programs = ranks.map(({ join }) => join.program);
    const warning = describeMixedPrograms(programs);
    if (warning !== undefined) job.warn(programs.findIndex(Boolean), warning);
  }
}
