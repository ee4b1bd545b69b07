// From a method's arguments to a request, and from its response to values.
import { context, isSpanContextValid, trace } from "@opentelemetry/api";
import { isTypedArray } from "../../lib/element-types";
import { MpiError } from "../../lib/errors";
import { OptionNames } from "../../lib/option-names";
import { type BuiltinOp, type AccumulateOp, unknownOperator } from "../../lib/reduce/operator-names";
import { encodeValue } from "../../lib/values";
import { type Data, Op } from "../../proto/generated/rankwire/v1/data";
import { Encoding } from "../../proto/generated/rankwire/v1/options";
import type { Header } from "../../proto/generated/rankwire/v1/session";
import type { CallName, RequestOf, ResponseOf } from "../../services/rank/gateway/calls/call";
import { DataReader } from "../../services/rank/gateway/read-data";
import { DataWriter } from "../../services/rank/gateway/write-data";
import type { ClientSession } from "./session";

/** Options of every call. */
export interface CallOptions {
  /** Stops the wait. A receive, a probe or a lock request is withdrawn, and any other call stands. */
  signal?: AbortSignal | undefined;
  /** Makes the call safe to repeat: a call with the same ID joins it, and gets its result. */
  requestId?: string | undefined;
}

const REQUIRED = ["dest", "root", "target"];

/** The options of any method. */
type Given = CallOptions & { label?: string | undefined; algorithm?: string | undefined };

/** @internal Gives the fields of a request. `write` makes a value into its `Data`. */
export type Fields<Name extends CallName> = (
  write: (value: unknown) => Data,
) => Omit<RequestOf<Name>, "options">;

/** @internal */
export type Answered<Name extends CallName> = Name extends CallName
  ? { readonly response: ResponseOf<Name>; readonly read: DataReader }
  : never;

/** @internal */
export function wireOp(op: BuiltinOp | AccumulateOp): Op {
  const wire =
    typeof op === "string" ? (Op[`OP_${op.toUpperCase()}` as "OP_SUM"] as Op | undefined) : undefined;
  if (wire === undefined) throw unknownOperator(op);
  return wire;
}

/** @internal A oneof of one field, which stands for `optional`. */
export function optional<Case extends string>(
  $case: Case,
  value: number | undefined,
): { $case: Case; value: number } | undefined {
  return value === undefined ? undefined : { $case, value };
}

function traceHeaders(): Header[] {
  const span = trace.getSpanContext(context.active());
  if (span === undefined || !isSpanContextValid(span)) return [];
  const flags = span.traceFlags.toString(16).padStart(2, "0");
  return [{ name: "traceparent", value: `00-${span.traceId}-${span.spanId}-${flags}` }];
}

/** @internal Makes the calls on one communicator. */
export class Caller {
  readonly session: ClientSession;
  readonly #handle: string;

  constructor(session: ClientSession, handle: string) {
    this.session = session;
    this.#handle = handle;
  }

  /** `known` names the method's own options. The call takes its place in line before this returns. */
  async call<Name extends CallName>(
    name: Name,
    given: Given | undefined,
    known: readonly string[],
    fields: Fields<Name>,
  ): Promise<Answered<Name>> {
    new OptionNames([...known, "signal", "requestId"]).check(name, given);
    const missing = REQUIRED.find(
      (option) => known.includes(option) && given?.[option as keyof Given] === undefined,
    );
    if (missing) throw new MpiError("MPI_ERR_ARG", `${name} needs the option \`${missing}\``);
    const { signal, requestId = "", label = "", algorithm = "" } = given ?? {};
    const writer = new DataWriter(() => Encoding.ENCODING_ATTACHED, Infinity);
    const body = fields((value) => {
      // It refuses what would not arrive as it was sent, and says where that is.
      if (!isTypedArray(value)) encodeValue(value);
      return writer.write(value);
    });
    const encoding = requestId === "" ? Encoding.ENCODING_ATTACHED : Encoding.ENCODING_RAW;
    const options = {
      communicator: this.#handle,
      requestId,
      label,
      algorithm,
      encoding,
      generation: "",
      blocking: false,
    };
    const request = { call: { $case: name, value: { ...body, options } } as never, headers: traceHeaders() };
    const { response, attachments } = await this.session.start(request, writer.attachments, signal);
    return { response, read: new DataReader(attachments) } as Answered<Name>;
  }
}

/** @internal */
export async function nothing(call: Promise<unknown>): Promise<void> {
  await call;
}

/** @internal The response's `data`. */
export async function one<T>(
  call: Promise<{ response: { data: Data | undefined }; read: DataReader }>,
): Promise<T> {
  const { response, read } = await call;
  return read.optional(response.data) as T;
}
