import type { Destination } from "../../datatypes/payloads";
import { isView } from "../../datatypes/view";
import { isTypedArray } from "../../../../lib/element-types";
import { MpiError } from "../../../../lib/errors";
import { type Payload, storageOf } from "../../../../lib/payload";
import { Team } from "../team";
import type { Call } from "./call";
import { checkList, flatPayload, refuseDispls } from "./counts";
import { deliver, detached } from "./delivery";
import type { PreparedFlat } from "./flat";
import { FlatTarget } from "./flat-target";
import { chooseForBlocks } from "./lists";
import type { AlltoallwOptions, GathervOptions } from "./options";

/** A view carries its datatype, count and offset, so a list of views says all that MPI's three lists do. */
export function prepareAlltoallw(
  call: Call<"alltoallw">,
  list: unknown,
  options: AlltoallwOptions | undefined,
): PreparedFlat {
  const outgoing = Array.from(checkList(call, list), (entry) => flatPayload(call, entry));
  const into = options?.into;
  const targets = Array.isArray(into)
    ? ([...checkList(call, into)] as (Destination | undefined)[])
    : undefined;
  if (targets) refuseDispls(options!);
  const flat = targets
    ? undefined
    : new FlatTarget(call, outgoing[0]!.type, options as GathervOptions | undefined);
  const places = (targets ?? []).map((target) => (isTypedArray(target) ? target : undefined));
  const written = new Set((targets ?? [into]).map(bufferOf));
  const shielded = outgoing.map(({ type, data }) => ({
    type,
    data: written.has(data.buffer) ? call.scratch.copyOf(data) : data,
  }));
  const { algorithm, signature } = chooseForBlocks(call, outgoing, options);
  return {
    signature,
    run: (link) => algorithm.run(new Team(link), shielded, places),
    finish(blocks) {
      const counts = blocks.map(({ data }) => data.length);
      if (flat) {
        checkOneType([outgoing[0]!, ...blocks]);
        flat.layOut(counts);
        return flat.finish(blocks);
      }
      const data = targets!.map((target, rank) =>
        deliver(rank === call.rank && !target ? detached(blocks[rank]!) : blocks[rank]!, target),
      );
      call.scratch.giveBack();
      return { data, counts };
    },
  };
}

function bufferOf(target: unknown): ArrayBufferLike | undefined {
  if (isView(target)) return target.array.buffer;
  return isTypedArray(target) ? target.buffer : undefined;
}

function checkOneType(blocks: readonly Payload[]): void {
  const names = new Set(blocks.map(({ type }) => storageOf(type).name));
  if (names.size === 1) return;
  throw new MpiError(
    "MPI_ERR_TYPE",
    `blocks of ${[...names].join(" and ")} cannot share one result: pass a list as \`into\`, with an entry for each rank`,
  );
}
