import type { Destination } from "../../../lib/data";
import type { TypedArray } from "../../../lib/element-types";

/** Options of every call that can wait. */
export interface Abortable {
  /** Rejects the call with the signal's reason. */
  signal?: AbortSignal | undefined;
}

/** A rank, or `null` for MPI_PROC_NULL: nobody, with whom a call completes at once. */
export type Peer = number | null;

export interface SendOptions extends Abortable {
  dest: Peer;
  /** From 0 to 2^31 - 1. Defaults to 0. */
  tag?: number | undefined;
}

export interface ProbeOptions<Source extends Peer = number> extends Abortable {
  /** Defaults to any source. */
  source?: Source | undefined;
  /** Defaults to any tag. */
  tag?: number | undefined;
}

export interface RecvOptions<Source extends Peer = number> extends ProbeOptions<Source> {
  /** Receives straight into this array, or into the elements of a view. */
  into?: Destination | undefined;
}

export interface SendrecvOptions<Source extends Peer = number> extends Omit<RecvOptions<Source>, "tag"> {
  dest: Peer;
  /** Defaults to 0. */
  sendTag?: number | undefined;
  /** Defaults to any tag. */
  recvTag?: number | undefined;
}

/** The array that a receive into `Into` gives as its data. */
export type Filled<Into> = Into extends TypedArray
  ? Into
  : Into extends { readonly array: infer A }
    ? A
    : never;

/** A message. From the null peer, `data` and `tag` are undefined, and `into` is untouched. */
export type Received<T = unknown, Source extends Peer = number> =
  | { data: T; source: number; tag: number }
  | (Source extends null ? { data: undefined; source: null; tag: undefined } : never);

/** What a probe learns of a message: MPI_Status. */
export interface Status<Source extends Peer = number> {
  source: number | Source;
  tag: number | (Source extends null ? undefined : never);
  /** The class of the typed array, such as "Float64Array" or "Buffer", or else "plain value". */
  type: string;
  /** The array's length, or 1 for a plain value. */
  count: number;
}

/** A message that a matched probe has taken out of the queue, so that no other receive can have it: MPI_Message. */
export interface MatchedMessage extends Status {
  /** MPI_Mrecv. It may be called once. */
  recv<Into extends Destination>(options: { into: Into }): Promise<Received<Filled<Into>>>;
  recv<T = unknown>(): Promise<Received<T>>;
}
