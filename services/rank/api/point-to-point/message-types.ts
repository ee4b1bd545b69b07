import type { Destination } from "../../datatypes/payloads";
import type { TypedArray } from "../../../../lib/element-types";

/** Options of every call that can wait. */
export interface Abortable {
  /** Rejects the call with the signal's reason. */
  signal?: AbortSignal | undefined;
}

/** A rank, or `null` for MPI_PROC_NULL: nobody, with whom a call completes at once. */
export type Peer = number | null;

/** Options of `send`, `ssend` and `bsend`. */
export interface SendOptions extends Abortable {
  /** The rank to send to, or `null` for nobody. */
  dest: Peer;
  /** From 0 to 2^31 - 1. Defaults to 0. */
  tag?: number | undefined;
}

/** Which messages a probe or a receive accepts. */
export interface ProbeOptions<Source extends Peer = number> extends Abortable {
  /** Defaults to any source. */
  source?: Source | undefined;
  /** Defaults to any tag. */
  tag?: number | undefined;
}

/** Options of `recv`: MPI_Recv. */
export interface RecvOptions<Source extends Peer = number> extends ProbeOptions<Source> {
  /** Receives straight into this array, or into the elements of a view. */
  into?: Destination | undefined;
}

/** Options of `sendrecv`: MPI_Sendrecv. */
export interface SendrecvOptions<Source extends Peer = number> extends Omit<RecvOptions<Source>, "tag"> {
  /** The rank to send to, or `null` for nobody. */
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
  | {
      /** What was sent. With `into`, that array or its filled prefix. */
      data: T;
      /** MPI_SOURCE: the rank that sent it. */
      source: number;
      /** MPI_TAG: the tag that it was sent with. */
      tag: number;
    }
  | (Source extends null ? { data: undefined; source: null; tag: undefined } : never);

/** A message in `into`. A view's `data` is its whole array, so only `count` tells how much of it was filled. */
export type ReceivedInto<Into, Source extends Peer = number> = Received<Filled<Into>, Source> &
  (Into extends TypedArray
    ? unknown
    : {
        /** MPI_Get_count: how many elements came. */
        count: number;
      });

/** What a probe learns of a message: MPI_Status. */
export interface Status<Source extends Peer = number> {
  /** MPI_SOURCE: the rank that sent it. */
  source: number | Source;
  /** MPI_TAG: the tag that it was sent with. */
  tag: number | (Source extends null ? undefined : never);
  /** The class of the typed array, such as "Float64Array" or "Buffer", or else "plain value". */
  type: string;
  /** The array's length, or 1 for a plain value. */
  count: number;
}

/** A message that a matched probe has taken out of the queue, so that no other receive can have it: MPI_Message. */
export interface MatchedMessage<Source extends Peer = number> extends Status<Source> {
  /** MPI_Mrecv. It gives the message once. If `into` does not fit, the message stays for another call. */
  recv<Into extends Destination>(options: { into: Into }): Promise<ReceivedInto<Into, Source>>;
  recv<T = unknown>(): Promise<Received<T, Source>>;
}
