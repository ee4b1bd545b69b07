import { MpiError } from "../../../../lib/errors";
import type { Access } from "../../../../lib/grpc/access";
import { openCall } from "../../../../lib/grpc/splice/client";
import { writeRequest } from "../../../../lib/rma/codec/requests";
import { readResponse } from "../../../../lib/rma/codec/responses";
import { EXCHANGE_PATH, lendingEach, SplicedMessage } from "../../../../lib/rma/spliced-messages";
import type { Settings } from "../../../../lib/settings";
import type { DialWindow } from "../../ports/window";

interface WindowRoutes {
  /** By address: the Unix sockets of the shards on this rank's node. */
  readonly socketPaths?: Readonly<Record<string, string>> | undefined;
  /** Told of each message. */
  readonly onSend?: (() => void) | undefined;
}

/** Lines to shards, one spliced gRPC call each. */
export function grpcWindowDialer(
  settings: Access & Pick<Settings, "joinTimeoutSeconds">,
  { socketPaths, onSend }: WindowRoutes = {},
): DialWindow {
  const reached = new Set<string>();
  return (address, listener) => {
    // Services start in any order, so the shard may not be there yet. One that was there before fails the call at once.
    const patienceSeconds = reached.has(address) ? undefined : settings.joinTimeoutSeconds;
    const target = { address, socketPath: socketPaths?.[address], path: EXCHANGE_PATH, patienceSeconds };
    const call = openCall(target, settings, {
      onConnected: () => reached.add(address),
      onMessage: lendingEach((message) => listener.onResponse(readResponse(message))),
      onEnd({ details }) {
        const what = reached.has(address)
          ? `is lost, and with it the windows that it held (${details})`
          : `was not reached in ${patienceSeconds!} s (${details}): check that it runs at that address`;
        listener.onLost(new MpiError("MPI_ERR_PROC_FAILED", `the window shard at ${address} ${what}`));
      },
    });
    return {
      send: (request, onSent) => {
        call.send(new SplicedMessage(request, writeRequest, onSent));
        onSend?.();
      },
      close: () => call.end(),
    };
  };
}
