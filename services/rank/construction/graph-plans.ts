// The two constructors of a distributed graph. No rank ever holds the whole graph.
import { fromPayload, toPayload } from "../datatypes/payloads";
import { ArraySink } from "../../../lib/payload";
import { allgatherValues } from "../collectives/primitives";
import type { Channel } from "../messaging/channel";
import type { CollectiveLink } from "../messaging/collective-link";
import { type Adjacency, type HalfEdge, mismatchAt } from "../topology/adjacency";
import type { Plan } from "./child";
import { disagreementOn } from "./plans";

type Make<Made> = (channel: Channel, adjacency: Adjacency) => Made;

export type WeightedEdge = readonly [source: number, dest: number, weight: number];

/** An edge on its way to one of its ends. */
type Notice = readonly [to: number, otherEnd: number, weight: number, outgoing: boolean];

/** Each rank knows its own edges. An edge that only one end knows would hang a later collective, so check. */
export function planAdjacent<Made>(adjacency: Adjacency, make: Make<Made>): Plan<Made> {
  return async (link) => {
    const { rank, members } = link.channel;
    const { incoming } = await deliver(
      link,
      adjacency.outgoing.flatMap(([dest, weight]): Notice[] =>
        dest === null ? [] : [[dest, rank, weight, false]],
      ),
    );
    const mismatches = await allgatherValues(link, mismatchAt(rank, adjacency.incoming, incoming));
    const mismatch = mismatches.find((found) => typeof found === "string");
    if (mismatch === undefined) return { members, make: (channel) => make(channel, adjacency) };
    return disagreementOn(link.channel, "the graph", `${mismatch}. Both ends must give each edge alike`);
  };
}

/** Any rank may know any edge. */
export function planEdges<Made>(edges: readonly WeightedEdge[], make: Make<Made>): Plan<Made> {
  const notices = edges.flatMap(([source, dest, weight]): Notice[] => [
    [source, dest, weight, true],
    [dest, source, weight, false],
  ]);
  return async (link) => {
    const adjacency = await deliver(link, notices);
    return { members: link.channel.members, make: (channel) => make(channel, adjacency) };
  };
}

/**
 * Takes each notice to its rank in ⌈log p⌉ rounds: in round k it moves 2^k ranks on, if the rest of its way has
 * that bit. Gives this rank's edges, by rank and then by weight.
 */
async function deliver(link: CollectiveLink, notices: readonly Notice[]): Promise<Adjacency> {
  const { rank, size } = link.channel;
  let held = notices;
  for (let distance = 1; distance < size; distance *= 2) {
    const leaves = ([to]: Notice): boolean => (((to - rank + size) % size) & distance) !== 0;
    const [, received] = await Promise.all([
      link.send((rank + distance) % size, toPayload(held.filter(leaves))),
      link.receive((rank - distance + size) % size, new ArraySink()),
    ]);
    held = held.filter((notice) => !leaves(notice)).concat(fromPayload(received) as Notice[]);
  }
  const edges = (wanted: boolean): HalfEdge[] =>
    held
      .filter(([, , , outgoing]) => outgoing === wanted)
      .map(([, otherEnd, weight]) => [otherEnd, weight] as const)
      .sort((a, b) => a[0] - b[0] || a[1] - b[1]);
  return { incoming: edges(false), outgoing: edges(true) };
}
