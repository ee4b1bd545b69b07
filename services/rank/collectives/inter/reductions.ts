// The intercommunicator reductions. A group reduces to its rank 0, which hands the result to the other side.
import { toPayload } from "../../datatypes/payloads";
import { MpiError } from "../../../../lib/errors";
import type { Payload } from "../../../../lib/payload";
import { checkWholePairs } from "../../datatypes/complex";
import type { PreparedCollective } from "../../messaging/channel";
import type { CollectiveLink } from "../../messaging/collective-link";
import { cutIntoBlocks, flatPayload } from "../calls/counts";
import { deliver, detached } from "../calls/delivery";
import { isExact } from "../calls/exact";
import { operandOf, refuseStruct } from "../calls/operand";
import type { Call } from "../calls/call";
import type { ReduceScatterOptions, ReductionOptions } from "../calls/options";
import { sharesOf } from "../calls/reductions";
import { receiveBlocks } from "../data/blocks";
import { checkPiece } from "../data/cargo";
import { generalAlgorithm } from "../selection/registry";
import { placeOf, standBy } from "./rooted";
import { spreadBlocks, type InterCall, type TwoGroupRoot } from "./inter-call";

type Prepared = PreparedCollective<readonly Payload[], unknown>;

function refuseExact(options: ReductionOptions | undefined): void {
  if (!isExact(options)) return;
  throw new MpiError(
    "MPI_ERR_COMM",
    "an intercommunicator has no exact sums: merge it, or leave out `exact`",
  );
}

/** Gives the group's result at its rank 0, and no block elsewhere. */
function groupReduction(
  call: InterCall,
  data: unknown,
  op: unknown,
  options: ReductionOptions | undefined,
): Prepared {
  refuseExact(options);
  const leads = call.rank === call.own.start;
  const operand = operandOf(data, op, options, leads ? {} : undefined, call.scratch);
  return {
    signature: call.signed(operand.type, operand.count, operand.op),
    async run(link: CollectiveLink) {
      if (call.own.size > 1) await generalAlgorithm("reduce").run(call.ownTeam(link), operand.partial, 0);
      const result = leads ? [toPayload(operand.result())] : [];
      call.scratch.giveBack();
      return result;
    },
  };
}

export function prepareReduce(
  call: InterCall,
  data: unknown,
  op: unknown,
  options: (ReductionOptions & { root: TwoGroupRoot }) | undefined,
): Prepared {
  const role = call.roleIn(options);
  if (role === "partner") {
    const reduction = groupReduction(call, data, op, options);
    return {
      signature: reduction.signature,
      async run(link) {
        const [result] = await reduction.run(link);
        if (result) await call.rootedTeam(link).send(0, result);
        return [];
      },
      finish: () => undefined,
    };
  }
  refuseExact(options);
  // The root's group has no data, but its operator is checked like the others'.
  const lone = op === "minloc" || op === "maxloc" ? { value: 0, index: 0 } : 0;
  const standIn = options?.complex ? new Float64Array(0) : lone;
  const idle = standBy(call, operandOf(standIn, op, options, undefined, call.scratch).op);
  if (role === "bystander") return idle;
  const into = options?.into;
  return {
    signature: idle.signature,
    run: (link) => receiveBlocks(call.rootedTeam(link), 1, [placeOf(into)]),
    finish: ([result]) => deliver(result!, into),
  };
}

export function prepareAllreduce(
  call: InterCall,
  data: unknown,
  op: unknown,
  options: ReductionOptions | undefined,
): Prepared {
  const reduction = groupReduction(call, data, op, options);
  const into = options?.into;
  const places = [placeOf(into)];
  return {
    signature: reduction.signature,
    async run(link) {
      const theirs = await call.swapAtLeaders(link, await reduction.run(link), places);
      return spreadBlocks(call.ownTeam(link), theirs, places);
    },
    finish: ([result]) => deliver(result!, into),
  };
}

/** `ownGroup` is the same call with a block for each rank of this group, which is how the result is cut. */
export function prepareReduceScatter(
  call: InterCall,
  ownGroup: Call,
  array: unknown,
  op: unknown,
  options: ReduceScatterOptions | undefined,
): Prepared {
  refuseStruct(array, op);
  const { data } = flatPayload(call, array);
  const counts = sharesOf(ownGroup, data.length, options?.counts);
  if (options?.complex === true) checkWholePairs(counts);
  const reduction = groupReduction(call, data, op, options);
  const into = options?.into;
  return {
    signature: reduction.signature,
    async run(link) {
      const team = call.ownTeam(link);
      const [theirs] = await call.swapAtLeaders(link, await reduction.run(link), [undefined]);
      const blocks = theirs ? cutIntoBlocks(ownGroup, theirs, { counts }, undefined, "displs") : [];
      const own = await generalAlgorithm("scatter").run(team, blocks, 0, placeOf(into));
      checkPiece(own.data.byteLength, data.subarray(0, counts[team.rank]));
      return [own];
    },
    // The leader's block is still a part of the whole result.
    finish: ([own]) =>
      deliver(into === undefined && call.rank === call.own.start ? detached(own!) : own!, into),
  };
}
