/** An edge as one of its ends sees it: the rank at the other end, or null at an open edge, and the weight. */
export type HalfEdge = readonly [rank: number | null, weight: number];

/** One rank's part of a distributed graph. */
export interface Adjacency {
  readonly incoming: readonly HalfEdge[];
  readonly outgoing: readonly HalfEdge[];
}

/** What is wrong, if the edges that `rank` expects are not those that the other ends have declared. */
export function mismatchAt(
  rank: number,
  expected: readonly HalfEdge[],
  declared: readonly HalfEdge[],
): string | undefined {
  const [ours, theirs] = [weightsBySource(expected), weightsBySource(declared)];
  for (const source of [...ours.keys(), ...theirs.keys()]) {
    const [here, there] = [ours.get(source) ?? [], theirs.get(source) ?? []];
    if (here.length !== there.length) {
      return (
        `rank ${rank} has rank ${source} among its sources ${times(here.length)}, ` +
        `but rank ${source} has rank ${rank} among its destinations ${times(there.length)}`
      );
    }
    if (here.join() !== there.join()) {
      return (
        `the edge from rank ${source} to rank ${rank} weighs ${there.join(" and ")} at its source, ` +
        `but ${here.join(" and ")} at its destination`
      );
    }
    ours.delete(source);
    theirs.delete(source);
  }
  return undefined;
}

function weightsBySource(edges: readonly HalfEdge[]): Map<number, number[]> {
  const weights = new Map<number, number[]>();
  for (const [source, weight] of edges.toSorted((a, b) => a[1] - b[1])) {
    if (source !== null && !weights.get(source)?.push(weight)) weights.set(source, [weight]);
  }
  return weights;
}

function times(count: number): string {
  return count === 1 ? "once" : `${count} times`;
}
