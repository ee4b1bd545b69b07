/** Of the internal protos and the algorithms' message patterns. Only copies with equal numbers form a job. */
export const PROTOCOL_VERSION = 2;

/** The largest job, real or simulated. */
export const MAX_RANKS = 65_536;

export const WORLD_CONTEXT = 0;
/** The same on every rank, as its messages never leave the rank. */
export const SELF_CONTEXT = 1;
export const FIRST_ALLOCATED_CONTEXT = 2;
/** Added to a communicator's context, gives that of its sideline. No job allocates so many. */
export const SIDELINE_CONTEXT_OFFSET = 2 ** 48;
