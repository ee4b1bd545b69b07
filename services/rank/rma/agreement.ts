// Steps that can fail on any one rank, and must then fail on all.
import { type Failure, fromFailure, type MpiError, toFailure } from "../../../lib/errors";
import type { CollectiveLink } from "../messaging/collective-link";

/** Every rank's value, in rank order. */
export type Allgather = (link: CollectiveLink, value: unknown) => Promise<unknown[]>;

/** Runs `step`, and gives every rank's result, or else the failure of the lowest rank that had one. */
export async function attemptTogether<T>(
  link: CollectiveLink,
  allgather: Allgather,
  step: () => T | Promise<T>,
): Promise<T[] | MpiError> {
  type Outcome = { value: T; failure?: undefined } | { failure: Failure };
  let outcome: Outcome;
  try {
    outcome = { value: await step() };
  } catch (error) {
    outcome = { failure: toFailure(error) };
  }
  const values: T[] = [];
  for (const [rank, theirs] of ((await allgather(link, outcome)) as Outcome[]).entries()) {
    if (theirs.failure) {
      const { code, detail } = theirs.failure;
      return fromFailure({ code, detail: `${link.operation.name} failed on rank ${rank}: ${detail}` });
    }
    values.push(theirs.value);
  }
  return values;
}
