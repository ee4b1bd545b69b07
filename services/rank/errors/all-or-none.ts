// Steps that can fail on any one rank, and must then fail on all.
import { type Failure, fromFailure, MpiError, type MpiErrorCode, toFailure } from "../../../lib/errors";

/** Runs a step on every rank, and gives all their results in rank order. If it fails on any, it throws on all. */
export type Together = <T>(step: () => T | Promise<T>) => Promise<T[]>;

type ValueOrFailure<T> = { value: T; failure?: undefined } | { failure: Failure };

const agreed = new WeakSet<MpiError>();

/** An error that every rank throws at the same point, as each has found it in the same facts. */
export function agreedError(code: MpiErrorCode, detail: string): MpiError {
  const error = new MpiError(code, detail);
  agreed.add(error);
  return error;
}

/** The lowest rank's failure is the one that all throw. With `call`, its message names that call and rank. */
export function togetherBy(allgather: (value: unknown) => Promise<unknown[]>, call?: string): Together {
  return async <T>(step: () => T | Promise<T>) => {
    let outcome: ValueOrFailure<T>;
    try {
      outcome = { value: await step() };
    } catch (error) {
      outcome = { failure: toFailure(error) };
    }
    return ((await allgather(outcome)) as ValueOrFailure<T>[]).map((theirs, rank) => {
      if (!theirs.failure) return theirs.value;
      const place = call === undefined ? "" : `${call} failed on rank ${rank}: `;
      throw agreedError(fromFailure(theirs.failure).code, place + theirs.failure.detail);
    });
  };
}

/** Throws unless all ranks have given the same text for `what`. */
export function checkAllSame(what: string, texts: readonly string[]): void {
  const other = texts.findIndex((text) => text !== texts[0]);
  if (other < 0) return;
  throw agreedError(
    "MPI_ERR_NOT_SAME",
    `ranks 0 and ${other} disagree on ${what}, which is ${texts[0]!} and ${texts[other]!}: it must be the same on all ranks`,
  );
}

/**
 * The two halves of a collective that is made of such steps. A failure in `run` revokes the communicator, so one
 * that all ranks have already is put off until `finish`, where it does not.
 */
export function sparingAgreed<Link, T>(
  body: (link: Link) => Promise<T>,
): { run(link: Link): Promise<() => T>; finish(outcome: () => T): T } {
  return {
    run: (link) =>
      body(link).then(
        (value) => () => value,
        (error: unknown) => {
          if (!agreed.has(error as MpiError)) throw error;
          return () => {
            throw error;
          };
        },
      ),
    finish: (outcome) => outcome(),
  };
}
