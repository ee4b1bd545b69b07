import type { Snapshot } from "../../../../proto/generated/rankwire/internal/v1/diagnosis";
import type { Scene } from "./scene";

/** A rank, or a name for a set of ranks. Sets keep the graph linear when thousands wait for thousands. */
type Vertex = number | string;

interface Shortfall {
  readonly sender: number;
  readonly receiver: number;
  /** How many frames have arrived. */
  readonly received: number;
}

/** The pairs of ranks between which frames are on their way. */
export function framesInFlight({ snapshots }: Scene): Shortfall[] {
  const counts = new Map<string, number>();
  for (const { rank, traffic } of snapshots.values())
    for (const { peer, received } of traffic) counts.set(`${peer}>${rank}`, received);
  return [...snapshots.values()].flatMap(({ rank: sender, traffic }) =>
    traffic.flatMap(({ peer: receiver, sent }) => {
      const received = counts.get(`${sender}>${receiver}`) ?? 0;
      return snapshots.has(receiver) && received !== sent ? [{ sender, receiver, received }] : [];
    }),
  );
}

interface CutLink extends Shortfall {
  /** The end that more of the stalled links have in common. */
  readonly suspect: number;
}

/** Finds pairs of ranks that both answer the coordinator, while frames between them stand still. */
export class CutLinks {
  #rounds = new Map<string, number>();

  /** Call it once a round. */
  update(scene: Scene, limitRounds: number): CutLink | undefined {
    const stalled = framesInFlight(scene);
    const keyOf = ({ sender, receiver, received }: Shortfall): string => `${sender}>${receiver}@${received}`;
    this.#rounds = new Map(stalled.map((link) => [keyOf(link), (this.#rounds.get(keyOf(link)) ?? 0) + 1]));
    const cut = stalled.find((link) => this.#rounds.get(keyOf(link))! >= limitRounds);
    if (cut === undefined) return undefined;
    const share = (rank: number): number =>
      stalled.filter(({ sender, receiver }) => sender === rank || receiver === rank).length;
    return { ...cut, suspect: share(cut.receiver) > share(cut.sender) ? cut.receiver : cut.sender };
  }
}

/** Whether the rank will do nothing more, unless another rank acts. */
export function isPassive({ finalized, blocked, lost, outside }: Snapshot): boolean {
  return finalized || ((blocked || lost) && outside.length === 0);
}

/**
 * The ranks that can never go on. A rank may go on if it is not passive, if something is on its way to it, or if
 * it waits for a rank that may: any call that ends may be the one that lets its program continue.
 */
export function stuckRanks(scene: Scene, isSteady: (rank: number) => boolean): number[] {
  const wakes = new Map<Vertex, Vertex[]>();
  const live = new Set<Vertex>(framesInFlight(scene).map(({ receiver }) => receiver));
  const link = (awaited: Vertex, waiter: Vertex): void => {
    if (!wakes.has(awaited)) wakes.set(awaited, []);
    wakes.get(awaited)!.push(waiter);
  };
  const linkSet = (name: string, ranks: readonly number[], waiter: number): void => {
    if (!wakes.has(name)) for (const rank of ranks) link(rank, name);
    link(name, waiter);
    // Nobody is missing, so the answer is on its way.
    if (ranks.length === 0) live.add(waiter);
  };

  for (const rank of scene.ranks()) {
    const snapshot = scene.snapshots.get(rank);
    if (!snapshot || !isSteady(rank) || !isPassive(snapshot)) live.add(rank);
    if (!snapshot || snapshot.finalized) continue;
    // It may wait for ever on purpose, until a rank that is still at work ends the job.
    if (snapshot.lost) linkSet("all", scene.ranks(), rank);
    for (const awaited of snapshot.awaitedRanks) link(awaited, rank);
    for (const { context, awaitsAny, revocable, fence } of snapshot.scopes) {
      if (revocable) live.add(`revoke ${context}`);
      link(`revoke ${context}`, rank);
      if (awaitsAny) linkSet(`any ${context}`, scene.members(context), rank);
      if (fence !== undefined)
        linkSet(`fence ${context}/${fence}`, scene.absentees(context, "fences", fence), rank);
    }
    for (const claim of snapshot.locks.filter(({ held }) => !held)) {
      const blockers = scene.blockers(rank, claim);
      if (blockers.length === 0) live.add(rank);
      for (const blocker of blockers) link(blocker, rank);
    }
  }

  // A set's iterator also visits what is added meanwhile.
  for (const vertex of live) for (const waiter of wakes.get(vertex) ?? []) live.add(waiter);
  return scene.ranks().filter((rank) => !live.has(rank) && !scene.snapshots.get(rank)!.finalized);
}

/** Whom the rank's awaited call waits for, as reports show it. */
export function awaitedRanks(scene: Scene, rank: number): readonly number[] {
  const snapshot = scene.snapshots.get(rank);
  if (snapshot === undefined || snapshot.finalized) return [];
  // A call such as `waitany` waits for the calls after it.
  for (const wait of snapshot.waits) {
    const awaited = scene.awaitedBy(snapshot, wait) ?? scene.members(wait.context);
    if (awaited.length > 0) return awaited;
  }
  return [];
}

/** A cycle among `stuck`, found by following the waits. Empty if they end at a rank that has finalized. */
export function findCycle(scene: Scene, stuck: readonly number[]): number[] {
  const candidates = new Set(stuck);
  const visited = new Set<number>();
  for (const start of stuck) {
    const path: number[] = [];
    let rank: number | undefined = start;
    while (rank !== undefined && !visited.has(rank)) {
      const waiter: number = rank;
      visited.add(waiter);
      path.push(waiter);
      const awaited = awaitedRanks(scene, waiter);
      rank = awaited.find((next) => next !== waiter && candidates.has(next));
      if (rank === undefined && awaited.length === 1 && awaited[0] === waiter) rank = waiter;
    }
    if (rank !== undefined && path.includes(rank)) return path.slice(path.indexOf(rank));
  }
  return [];
}

/** The ranks at the far ends of the waits of `waiters`: they are awaited, and are not blocked themselves. */
export function lateRanks(scene: Scene, waiters: readonly number[]): number[] {
  const late = new Set<number>();
  const reached = new Set(waiters);
  const followed = new Set<readonly number[]>();
  for (const waiter of reached) {
    const awaited = awaitedRanks(scene, waiter);
    if (followed.has(awaited)) continue;
    followed.add(awaited);
    for (const rank of awaited) {
      const snapshot = scene.snapshots.get(rank);
      if (snapshot?.blocked && !snapshot.finalized) reached.add(rank);
      else if (rank !== waiter) late.add(rank);
    }
  }
  return [...late].sort((a, b) => a - b);
}
