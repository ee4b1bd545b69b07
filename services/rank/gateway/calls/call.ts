import type { CallOptions } from "../../../../proto/generated/rankwire/v1/options";
import type { SessionRequest, SessionResponse } from "../../../../proto/generated/rankwire/v1/session";
import type { Generation, ServedComm } from "../generation";
import type { DataReader } from "../read-data";
import type { DataWriter } from "../write-data";

/** A method of RankService, other than Session, as generated code names it. */
export type CallName = Extract<
  NonNullable<SessionRequest["call"]>,
  { value: { options: CallOptions | undefined } }
>["$case"];
export type RequestOf<Name extends CallName> = Extract<SessionRequest["call"], { $case: Name }>["value"];
export type ResponseOf<Name extends CallName> = Extract<SessionResponse["result"], { $case: Name }>["value"];

export interface CallContext {
  readonly generation: Generation;
  /** The communicator that the options name. For a call on a window, the world. */
  readonly served: ServedComm;
  readonly options: CallOptions;
  readonly read: DataReader;
  readonly write: DataWriter;
  /** Only for the calls that a client's leaving withdraws. */
  readonly signal: AbortSignal | undefined;
}

/** Each must call the library before its first `await`, or a session's calls would lose their order. */
export type Calls<Names extends CallName> = {
  readonly [Name in Names]: (
    request: RequestOf<Name>,
    context: CallContext,
  ) => ResponseOf<Name> | Promise<ResponseOf<Name>>;
};

/** The response of a call that gives nothing. */
export async function done(call: Promise<unknown>): Promise<object> {
  await call;
  return {};
}
