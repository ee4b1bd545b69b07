// A method of RankService other than Session: one request, and one response.
import { MpiError } from "../../../lib/errors";
import { after } from "../../../lib/timer";
import { RankServiceService } from "../../../proto/generated/rankwire/v1/rank_service";
import type { CallName, RequestOf } from "./calls/call";
import { decodeRequest } from "./decode-request";
import { WITHDRAWN_CALLS } from "./dispatch";
import { cancelled } from "./errors";
import type { Gateway } from "./gateway";
import { joined, type ServerCall } from "./server-call";

/** An answer that leaves later than this before the deadline may find the client gone, and its message be lost. */
const WITHDRAWAL_MARGIN_SECONDS = 0.05;

/** A client that hears of its deadline before it passes resets no stream, and resets are rationed. */
const EXPIRY_MARGIN_SECONDS = 0.01;

export function servePlainCall(gateway: Gateway, name: CallName, call: ServerCall): void {
  const { path, requestDeserialize, responseSerialize } = RankServiceService[name];
  const leaving = new AbortController();
  const { signal } = leaving;
  const { timeoutSeconds } = call;
  const timers: (() => void)[] = [];
  let request: Buffer | undefined;
  let isAnswered = false;

  const beforeDeadline = (marginSeconds: number): Promise<void> =>
    new Promise((resolve) =>
      timers.push(after(Math.max(timeoutSeconds! / 2, timeoutSeconds! - marginSeconds), resolve)),
    );
  const isTimed = timeoutSeconds !== undefined && WITHDRAWN_CALLS.has(name);
  if (isTimed) void beforeDeadline(WITHDRAWAL_MARGIN_SECONDS).then(() => leaving.abort(cancelled()));
  const expiry = isTimed ? beforeDeadline(EXPIRY_MARGIN_SECONDS) : undefined;

  async function answer(bytes: Buffer): Promise<void> {
    const generation = await gateway.formed();
    const { response } = await gateway.call(generation, {
      name,
      ...decodeRequest<RequestOf<CallName>>(bytes, path, requestDeserialize),
      header: (wanted) => call.header(wanted),
      signal,
    });
    isAnswered = true;
    call.write([responseSerialize(response as never)]);
    call.end();
  }

  call.listen({
    onMessage(parts) {
      if (request) throw new MpiError("MPI_ERR_ARG", `${path} takes one request, and got more`);
      request = joined(parts);
    },
    onEnd() {
      if (!request) throw new MpiError("MPI_ERR_ARG", `${path} takes one request, and got none`);
      answer(request).catch((thrown: unknown) =>
        thrown === signal.reason ? expiry?.then(() => call.expire()) : call.fail(thrown),
      );
      request = undefined;
    },
    onClose() {
      if (!isAnswered) leaving.abort(cancelled());
      for (const stop of timers) stop();
    },
  });
}
