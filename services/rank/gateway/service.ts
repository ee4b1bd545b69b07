// RankService on grpc-js.
import type { MethodDefinition, sendUnaryData, ServerDuplexStream, ServerUnaryCall } from "@grpc/grpc-js";
import type { Service } from "../../../lib/grpc/server";
import { after } from "../../../lib/timer";
import { RankServiceService } from "../../../proto/generated/rankwire/v1/rank_service";
import type { CallName, RequestOf } from "./calls/call";
import { decodeRequest } from "./decode-request";
import { WITHDRAWN_CALLS } from "./dispatch";
import { cancelled, toStatus } from "./errors";
import type { Gateway } from "./gateway";
import { headerOf, SessionStream } from "./session-stream";

export const RANK_SERVICE_NAME = "rankwire.v1.RankService";

/** An answer that leaves later than this before the deadline may find the client gone, and its message be lost. */
const DEADLINE_MARGIN_MS = 50;

type UnaryCall = ServerUnaryCall<Buffer, unknown>;

function beforeDeadline(call: UnaryCall, act: () => void): (() => void) | undefined {
  const leftMs = Number(call.getDeadline()) - Date.now();
  if (!Number.isFinite(leftMs)) return undefined;
  return after(Math.max(leftMs / 2, leftMs - DEADLINE_MARGIN_MS) / 1000, act);
}

async function serveUnary(
  gateway: Gateway,
  name: CallName,
  call: UnaryCall,
  respond: sendUnaryData<unknown>,
): Promise<void> {
  const leaving = new AbortController();
  const { signal } = leaving;
  const leave = (): void => leaving.abort(cancelled());
  call.on("cancelled", leave);
  const stopTimer = WITHDRAWN_CALLS.has(name) ? beforeDeadline(call, leave) : undefined;
  try {
    const request = decodeRequest<RequestOf<CallName>>(
      call.request,
      RankServiceService[name].requestDeserialize,
    );
    const header = (wanted: string): string | undefined => headerOf(call.metadata, wanted);
    const generation = await gateway.formed();
    const answer = await gateway.call(generation, {
      name,
      request,
      sizeBytes: call.request.length,
      header,
      signal,
    });
    respond(null, answer.response);
  } catch (thrown) {
    // For a call that was withdrawn early, the deadline itself gives the status.
    if (thrown !== signal.reason) respond(toStatus(thrown));
  } finally {
    call.off("cancelled", leave);
    stopTimer?.();
  }
}

const asItIs = (bytes: Buffer): Buffer => bytes;

/** Requests arrive as bytes, so that their size is known, and a malformed one gets an error of ours. */
export function rankService(gateway: Gateway): Service {
  const { session, ...unary } = RankServiceService;
  const definition: Record<string, MethodDefinition<unknown, unknown>> = {};
  const implementation: Service["implementation"] = {
    session: (stream: ServerDuplexStream<Buffer, Buffer>) => void new SessionStream(gateway, stream).serve(),
  };
  definition.session = { ...session, requestDeserialize: asItIs, responseSerialize: asItIs } as never;
  for (const name of Object.keys(unary) as CallName[]) {
    definition[name] = { ...unary[name], requestDeserialize: asItIs } as never;
    implementation[name] = (call: UnaryCall, respond: sendUnaryData<unknown>) =>
      void serveUnary(gateway, name, call, respond);
  }
  return { definition, implementation };
}
