// `npm test` runs a quick case of each long matrix, and `npm run test:full`, which CI runs, all of it.
const isFull = process.env.RANKWIRE_TEST_DEPTH === "full";

/** Chooses the seeds, sizes or rounds of a matrix. */
export function byDepth<T>({ quick, full }: { quick: T; full: T }): T {
  return isFull ? full : quick;
}

/** For slow variants of a case that `npm test` has. `npm test` does not define them, so they are not skips. */
export function inFullRun(define: () => void): void {
  if (isFull) define();
}

const leaveOut = () => undefined;

/** `test` for one that takes seconds, mostly in waiting out a lease or a timeout. Only the full run defines it. */
export const slowTest = isFull ? test : Object.assign(leaveOut, { each: () => leaveOut });
