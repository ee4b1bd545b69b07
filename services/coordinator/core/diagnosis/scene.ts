import { WORLD_CONTEXT } from "../../../../lib/protocol";
import type {
  LockClaim,
  Place,
  Position,
  Snapshot,
  Wait,
} from "../../../../proto/generated/rankwire/internal/v1/diagnosis";

function overlap(a: LockClaim, b: LockClaim): boolean {
  return a.target === undefined || b.target === undefined || a.target === b.target;
}

export function keyOfPlace({ context, sequence }: Place): string {
  return `${context}/${sequence}`;
}

/** The collectives and fences that these ranks wait in. Snapshots that answer them show who has not arrived. */
export function placesOf(snapshots: Iterable<Snapshot>): Place[] {
  const places = new Map<string, Place>();
  for (const { scopes } of snapshots) {
    for (const { context, collective, fence } of scopes) {
      const sequence = collective ?? fence;
      if (sequence !== undefined) places.set(keyOfPlace({ context, sequence }), { context, sequence });
    }
  }
  return [...places.values()];
}

/** The snapshots of one moment, indexed. A rank that computes gives none. */
export class Scene {
  readonly size: number;
  readonly snapshots: ReadonlyMap<number, Snapshot>;
  readonly #members = new Map<number, readonly number[]>();
  readonly #claims = new Map<number, { rank: number; claim: LockClaim }[]>();
  readonly #absentees = new Map<string, readonly number[]>();
  readonly #world: readonly number[];
  readonly #failed: ReadonlySet<number>;

  /** Ranks that have `failed` count as members of nothing. */
  constructor(
    size: number,
    snapshots: readonly Snapshot[],
    failed: ReadonlySet<number> = new Set(),
    worldSize = size,
  ) {
    this.size = size;
    this.snapshots = new Map(snapshots.map((snapshot) => [snapshot.rank, snapshot]));
    this.#failed = failed;
    this.#world = Array.from({ length: size }, (_, rank) => rank).filter((rank) => !failed.has(rank));
    this.#members.set(
      WORLD_CONTEXT,
      this.#world.filter((rank) => rank < worldSize),
    );
    for (const { rank, scopes, locks } of snapshots) {
      for (const { context, members } of scopes) {
        if (members.length > 0 && !this.#members.has(context))
          this.#members.set(
            context,
            members.filter((member) => member < size && !failed.has(member)),
          );
      }
      for (const claim of locks) {
        if (!this.#claims.has(claim.context)) this.#claims.set(claim.context, []);
        this.#claims.get(claim.context)!.push({ rank, claim });
      }
    }
  }

  ranks(): readonly number[] {
    return this.#world;
  }

  /** Of a context that some rank has a call on. */
  members(context: number): readonly number[] {
    return this.#members.get(context) ?? this.#world;
  }

  position(rank: number, context: number): Position | undefined {
    return this.snapshots.get(rank)?.positions.find((position) => position.context === context);
  }

  /** The members that are not known to have reached a collective or a fence. */
  absentees(context: number, kind: "collectives" | "fences", sequence: number): readonly number[] {
    const key = `${context}/${kind}/${sequence}`;
    const absent =
      this.#absentees.get(key) ??
      this.members(context).filter((rank) => (this.position(rank, context)?.[kind] ?? 0) <= sequence);
    this.#absentees.set(key, absent);
    return absent;
  }

  /** The ranks that keep `rank` from a lock. None if the lock is on its way, or its holder gave no snapshot. */
  blockers(rank: number, wanted: LockClaim): number[] {
    const rivals = (this.#claims.get(wanted.context) ?? []).filter(
      (other) =>
        other.rank !== rank && overlap(other.claim, wanted) && !(other.claim.shared && wanted.shared),
    );
    const holders = rivals.filter(({ claim }) => claim.held);
    if (holders.length > 0 || !wanted.shared) return holders.map((holder) => holder.rank);
    // A shared request stands behind an exclusive one that waits itself.
    return rivals
      .filter((rival) => this.blockers(rival.rank, rival.claim).length > 0)
      .map((rival) => rival.rank);
  }

  /** Whom a person would say that the call waits for. Undefined for any member of its scope. */
  awaitedBy({ rank, locks }: Snapshot, wait: Wait): readonly number[] | undefined {
    const { name, context, sequence, signature, peer } = wait;
    if (sequence !== undefined) {
      const absent = this.absentees(context, signature ? "collectives" : "fences", sequence);
      if (absent.length > 0) return absent;
    }
    const wanted = locks.find((claim) => claim.context === context && !claim.held && claim.target === peer);
    if (wanted && name.startsWith("lock")) {
      const blockers = this.blockers(rank, wanted);
      return blockers.length > 0
        ? blockers
        : this.members(context).filter((member) => !this.snapshots.has(member));
    }
    return wait.awaitsAny ? undefined : wait.awaitedRanks.filter((awaited) => !this.#failed.has(awaited));
  }
}
