/** Of the internal protos and the algorithms' message patterns. Only copies with equal numbers form a job. */
export const PROTOCOL_VERSION = 3;

/** Why the coordinator refuses a process that speaks `version`, if it does. */
export function protocolObjection(version: number): string | undefined {
  if (version === PROTOCOL_VERSION) return undefined;
  return (
    `this rank's copy of rankwire speaks protocol ${version}, and the coordinator's speaks ` +
    `${PROTOCOL_VERSION}: use the same version of rankwire everywhere`
  );
}

/** The largest job, real or simulated. */
export const MAX_RANKS = 65_536;

export const WORLD_CONTEXT = 0;
/** The same on every rank, as its messages never leave the rank. */
export const SELF_CONTEXT = 1;
export const FIRST_ALLOCATED_CONTEXT = 2;
/** Each time that a job is rebuilt at a coordinator, its context IDs go on from a later multiple of this. */
export const CONTEXTS_PER_EPOCH = 2 ** 32;
/** Added to a communicator's context, gives that of its sideline. No job allocates so many. */
export const SIDELINE_CONTEXT_OFFSET = 2 ** 48;

/** What a snapshot says may wake a rank whose gRPC client has not promised to wait. */
export const CLIENT_WAKER = "its client";
