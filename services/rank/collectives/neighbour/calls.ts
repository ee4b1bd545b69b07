// The four neighbour collectives, from their arguments to their results.
import { toPayload } from "../../datatypes/payloads";
import { type Payload, storageOf } from "../../../../lib/payload";
import type { PreparedCollective } from "../../messaging/channel";
import type { Operation } from "../../messaging/operation";
import type { Neighbourhood } from "../../topology/neighbourhood";
import type { CollectiveState } from "../calls/call";
import { checkList, flatPayload, outgoingBlocks, totalBytes } from "../calls/counts";
import { FlatTarget } from "../calls/flat-target";
import type { AlltoallvOptions } from "../calls/options";
import { ListTarget, ONLY_ALGORITHM, PeerCall, type PeerOptions } from "../inter/peer-call";
import { Team } from "../team";
import { exchangeFlat, exchangeWithNeighbours } from "./exchange";

export type NeighbourCollective =
  "neighborAllgather" | "neighborAlltoall" | "neighborAllgatherv" | "neighborAlltoallv";

export function prepareNeighbourCall(
  state: CollectiveState,
  operation: Operation,
  neighbourhood: Neighbourhood,
  kind: NeighbourCollective,
  data: unknown,
  options: (PeerOptions & { into?: unknown }) | undefined,
): PreparedCollective<unknown, unknown> {
  const sending = new PeerCall(state, kind, operation, options, neighbourhood.destinations.length);
  const receiving = new PeerCall(state, kind, operation, options, neighbourhood.sources.length);
  const toAll = (payload: Payload): Payload[] => new Array<Payload>(sending.size).fill(payload);

  if (kind === "neighborAllgather" || kind === "neighborAlltoall") {
    const outgoing =
      kind === "neighborAllgather" ? toAll(toPayload(data)) : Array.from(checkList(sending, data), toPayload);
    const target = new ListTarget(receiving, options?.into, outgoing);
    operation.byteLength = totalBytes(outgoing);
    return {
      signature: sending.signature(ONLY_ALGORITHM),
      run: (link) => exchangeWithNeighbours(new Team(link), neighbourhood, outgoing, target.places),
      finish: (blocks: (Payload | undefined)[]) => target.finish(blocks),
    };
  }
  const flatOptions = options as AlltoallvOptions | undefined;
  const whole = flatPayload(sending, data);
  const outgoing = kind === "neighborAllgatherv" ? toAll(whole) : outgoingBlocks(sending, whole, flatOptions);
  const target = new FlatTarget(receiving, whole.type, flatOptions);
  operation.byteLength = totalBytes(outgoing);
  return {
    signature: sending.signature(ONLY_ALGORITHM, storageOf(whole.type).id),
    run: (link) => exchangeFlat(new Team(link), neighbourhood, outgoing, target),
    finish: (blocks: Payload[]) => target.finish(blocks),
  };
}
