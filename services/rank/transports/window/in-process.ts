import {
  commandBytes,
  type ExchangeRequest,
  type ExchangeResponse,
  replyBytes,
} from "../../../../lib/rma/messages";
import type { DialWindow } from "../../ports/window";

/** A replica in this process. The window service's core is one. */
export interface NearbyReplica {
  connect(send: (response: ExchangeResponse) => void): {
    receive(request: ExchangeRequest): void;
    end(): void;
  };
}

/** Carries one direction of one line: it calls each `deliver` later, in the order given. */
export type Carrier = (byteLength: number, deliver: () => void) => void;

export type CarrierFactory = (address: string, direction: "to replica" | "to rank") => Carrier;

const immediately: CarrierFactory = () => (_byteLength, deliver) => void Promise.resolve().then(deliver);

function total<T>(items: readonly T[], sizeOf: (item: T) => number): number {
  return items.reduce((sum, item) => sum + sizeOf(item), 0);
}

/** Lines that pass messages as objects. `carrierFor` may put delays or virtual time on them. */
export function inProcessWindowDialer(
  replicaAt: (address: string) => NearbyReplica,
  carrierFor: CarrierFactory = immediately,
): DialWindow {
  return (address, listener) => {
    const toReplica = carrierFor(address, "to replica");
    const toRank = carrierFor(address, "to rank");
    let open = true;
    const stream = replicaAt(address).connect((response) =>
      toRank(total(response.replies, replyBytes), () => {
        if (open) listener.onResponse(response);
      }),
    );
    return {
      send: (request, onSent) => {
        toReplica(total(request.commands, commandBytes), () => stream.receive(request));
        if (onSent) void Promise.resolve().then(onSent);
      },
      close: () => {
        open = false;
        toReplica(0, () => stream.end());
      },
    };
  };
}
