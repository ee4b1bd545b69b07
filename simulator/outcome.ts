import { messageOf, MpiError, toFailure } from "../lib/errors";
import type { TimelineSpan } from "./engine/timeline";

/** Where one rank's virtual time went. The three parts add up to the whole run's `seconds`. */
export interface RankTimes {
  /** Declared with `compute`, or measured. */
  readonly computeSeconds: number;
  /** The costs `os`, `ois`, `or` and `wtime`. */
  readonly overheadSeconds: number;
  /** For messages, or at the end for other ranks. */
  readonly waitSeconds: number;
}

/** What a simulation predicts. */
export interface Prediction {
  /** Virtual time from the start until every rank has finalized. */
  readonly seconds: number;
  /** The seed that gives this run again. */
  readonly seed: number;
  /** Between different ranks, and to and from the window service. */
  readonly messages: number;
  /** The size of those messages together. */
  readonly bytes: number;
  /** In rank order. */
  readonly ranks: readonly RankTimes[];
  /** If it was asked for. `dropped` counts the spans past the limit. */
  readonly timeline?: { readonly spans: readonly TimelineSpan[]; readonly dropped: number };
}

/** @internal Thrown where a simulated rank would have ended its process. After finalize, code 0 is no failure. */
export class RankExit extends Error {
  readonly exitCode: number;

  constructor(exitCode: number) {
    super(`the program called process.exit(${exitCode})`);
    this.exitCode = exitCode;
  }
}

/** @internal */
export interface Fault {
  readonly rank: number;
  readonly cause: unknown;
  readonly threw?: boolean;
  readonly exitCode?: number;
}

/** A simulated job's first cause of failure. The same options and `seed` give it again. */
export class SimulationError extends MpiError {
  /** The rank at fault. In a deadlock, the lowest that has not finished. */
  readonly rank: number;
  /** The seed of the run that failed. */
  readonly seed: number;
  /** The virtual time of the failure. */
  readonly seconds: number;
  /** What the rank threw, or an MpiError that tells what became of it. */
  declare readonly cause: unknown;
  /** @internal Whether `cause` is what the rank threw. */
  readonly threw: boolean;
  /** @internal What a real job would have exited with. */
  readonly exitCode: number;

  /** @internal */
  constructor({ rank, cause, threw = false, exitCode = 1 }: Fault, seed: number, seconds: number) {
    const detail = threw ? `rank ${rank} failed: ${messageOf(cause)}` : toFailure(cause).detail;
    super(cause instanceof MpiError ? cause.code : "MPI_ERR_PROC_FAILED", `with seed ${seed}, ${detail}`, {
      cause,
    });
    this.threw = threw;
    this.exitCode = cause instanceof RankExit ? cause.exitCode : exitCode;
    this.rank = rank;
    this.seed = seed;
    this.seconds = seconds;
  }
}
