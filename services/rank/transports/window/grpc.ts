import { connectivityState } from "@grpc/grpc-js";
import { MpiError } from "../../../../lib/errors";
import type { Access } from "../../../../lib/grpc/access";
import { callMetadata, dial } from "../../../../lib/grpc/dial";
import type { ExchangeResponse } from "../../../../lib/rma/messages";
import type { Settings } from "../../../../lib/settings";
import { timerMs } from "../../../../lib/timer";
import { WindowServiceClient } from "../../../../proto/generated/rankwire/internal/v1/window";
import type { DialWindow } from "../../ports/window";

/** Lines to shards over gRPC, one stream each. `onSend` is told of each message. */
export function grpcWindowDialer(
  settings: Access & Pick<Settings, "joinTimeoutSeconds">,
  onSend?: () => void,
): DialWindow {
  const reached = new Set<string>();
  return (address, listener) => {
    const client = dial(WindowServiceClient, address, settings);
    const metadata = callMetadata(settings);
    // Services start in any order, so the shard may not be there yet.
    // One that was there before and is gone fails the call at once.
    metadata.setOptions({ waitForReady: !reached.has(address) });
    const call = client.exchange(metadata);
    let open = true;
    const close = (): void => {
      open = false;
      clearTimeout(patience);
      call.cancel();
      client.close();
    };
    const lose = (what: string): void => {
      if (!open) return;
      close();
      listener.onLost(new MpiError("MPI_ERR_PROC_FAILED", `the window replica at ${address} ${what}`));
    };
    // Not `waitForReady`, which wakes a channel that was closed meanwhile, and then keeps the process alive.
    const patience = setTimeout(() => {
      if (client.getChannel().getConnectivityState(false) === connectivityState.READY) return;
      lose(`was not reached in ${settings.joinTimeoutSeconds} s: check that it runs at that address`);
    }, timerMs(settings.joinTimeoutSeconds));
    call.once("data", () => {
      clearTimeout(patience);
      reached.add(address);
    });
    call.on("data", (response: ExchangeResponse) => {
      if (open) listener.onResponse(response);
    });
    call.on("error", (error: Error) =>
      lose(`is lost, and with it the windows that it held (${error.message})`),
    );
    call.on("end", () => lose("has stopped, and with it the windows that it held"));
    return {
      send: (request, onSent) => {
        call.write(request, onSent);
        onSend?.();
      },
      close,
    };
  };
}
