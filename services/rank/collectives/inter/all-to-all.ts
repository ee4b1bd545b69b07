// The intercommunicator collectives in which every rank gets a block from each rank of the other group.
import { fromPayload, toPayload } from "../../datatypes/payloads";
import { isTypedArray } from "../../../../lib/element-types";
import { MpiError } from "../../../../lib/errors";
import { type Payload, storageOf } from "../../../../lib/payload";
import type { PreparedCollective } from "../../messaging/channel";
import { checkList, outgoingBlocks, flatPayload } from "../calls/counts";
import { FlatTarget } from "../calls/flat-target";
import type { AlltoallvOptions, AlltoallwOptions, GathervOptions } from "../calls/options";
import { NOWHERE, type Places } from "../data/blocks";
import { exchangeStaggered } from "../phases/staggered";
import { generalAlgorithm } from "../selection/registry";
import { Team } from "../team";
import { ListTarget } from "./peer-call";
import { spreadBlocks, type InterCall } from "./inter-call";

type Prepared = PreparedCollective<readonly Payload[], unknown>;
type Finish = (blocks: readonly Payload[]) => unknown;

const asValues: Finish = (blocks) => blocks.map(fromPayload);

/** Joins the other group's blocks in one array. Their type is known only now, as it need not be this group's. */
export function flattener(call: InterCall, options: GathervOptions | undefined): Finish {
  const { into, displs } = options ?? {};
  const isList = Array.isArray(displs) || isTypedArray(displs);
  const captured = { into, displs: isList ? Array.from<number>(displs) : displs };
  return (blocks) => {
    const names = new Set(blocks.map(({ type }) => storageOf(type).name));
    if (names.size > 1) {
      throw new MpiError(
        "MPI_ERR_TYPE",
        `the other group sent ${[...names].join(" and ")}, which cannot share one result: have it send one type`,
      );
    }
    const target = new FlatTarget(call, blocks[0]!.type, captured);
    target.layOut(blocks.map(({ data }) => data.length));
    return target.finish(blocks);
  };
}

export function prepareAllgather(call: InterCall, data: unknown): Prepared {
  return throughLeaders(call, toPayload(data), asValues);
}

export function prepareAllgatherv(
  call: InterCall,
  array: unknown,
  options: GathervOptions | undefined,
): Prepared {
  return throughLeaders(call, flatPayload(call, array), flattener(call, options));
}

export function prepareAlltoall(call: InterCall, list: unknown): Prepared {
  return pairwise(call, Array.from(checkList(call, list), toPayload), NOWHERE, asValues);
}

export function prepareAlltoallv(
  call: InterCall,
  array: unknown,
  options: AlltoallvOptions | undefined,
): Prepared {
  const outgoing = outgoingBlocks(call, flatPayload(call, array), options);
  return pairwise(call, outgoing, NOWHERE, flattener(call, options));
}

export function prepareAlltoallw(
  call: InterCall,
  list: unknown,
  options: AlltoallwOptions | undefined,
): Prepared {
  const outgoing = Array.from(checkList(call, list), (entry) => flatPayload(call, entry));
  if (!Array.isArray(options?.into))
    return pairwise(call, outgoing, NOWHERE, flattener(call, options as GathervOptions));
  if (options.displs !== undefined) {
    throw new MpiError(
      "MPI_ERR_ARG",
      "`displs` places blocks in one array: with a list as `into`, leave it out",
    );
  }
  const target = new ListTarget(call, options.into, outgoing);
  return pairwise(call, outgoing, target.places, (blocks) => ({
    data: target.finish(blocks),
    counts: blocks.map(({ data }) => data.length),
  }));
}

/** Each group gathers at its leader, the leaders swap, and each spreads what it got. */
function throughLeaders(call: InterCall, own: Payload, finish: Finish): Prepared {
  const places = new Array<undefined>(call.peers.size).fill(undefined);
  return {
    signature: call.signed(),
    async run(link) {
      const team = call.ownTeam(link);
      const ours = await generalAlgorithm("gather").run(team, own, 0, NOWHERE);
      return spreadBlocks(team, await call.swapAtLeaders(link, ours, places), places);
    },
    finish,
  };
}

function pairwise(call: InterCall, outgoing: readonly Payload[], places: Places, finish: Finish): Prepared {
  const { start, size } = call.peers;
  const byChannelRank = <T>(list: readonly T[]): (T | undefined)[] => [
    ...new Array<undefined>(start),
    ...list,
  ];
  return {
    signature: call.signed(),
    async run(link) {
      const received: Payload[] = [];
      const isPeer = (rank: number): boolean => rank >= start && rank < start + size;
      await exchangeStaggered(
        new Team(link),
        byChannelRank(outgoing),
        isPeer,
        byChannelRank(places),
        received,
      );
      return received.slice(start);
    },
    finish,
  };
}
