// From the ranks' snapshots to the reason why a job cannot go on. Nothing here keeps state or reads a clock.
import { describeSignature, disagreement, notSameError, type RankCall } from "../../../../lib/call-signature";
import { type Failure, toFailure } from "../../../../lib/errors";
import { CLIENT_WAKER } from "../../../../lib/protocol";
import { formatRanks } from "../../../../lib/rank-list";
import type { Snapshot } from "../../../../proto/generated/rankwire/internal/v1/diagnosis";
import { placesOf, Scene } from "./scene";
import { findCycle, framesInFlight, lateRanks, stuckRanks } from "./wait-graph";
import { type DescribeAbsent, Wording } from "./wording";

const MOST_HOPS = 8;

/** Compares each rank's call at one place with those of the ranks before it. */
export class CallComparison {
  /** Ranks may know different parts of a call, so the first to know each part is kept. */
  readonly #known: RankCall[] = [];

  /** Gives the earlier call that this one disagrees with. */
  add(call: RankCall): RankCall | undefined {
    const rival = this.#known.find(({ signature }) => disagreement(signature, call.signature) !== undefined);
    const words = ({ signature }: RankCall): string => describeSignature(signature) + signature.algorithm;
    if (!rival && this.#known.every((known) => words(known) !== words(call))) this.#known.push(call);
    return rival;
  }
}

/** A collective that some rank waits in, and that another rank made as a different call. */
export function findDisagreement(scene: Scene): { context: number; cause: Failure } | undefined {
  for (const { context, sequence } of placesOf(scene.snapshots.values())) {
    const comparison = new CallComparison();
    for (const member of scene.members(context)) {
      const position = scene.position(member, context);
      const signature = position?.calls.find((call) => call.sequence === sequence)?.signature;
      if (!position || !signature) continue;
      const call = { rank: position.rank, signature };
      const rival = comparison.add(call);
      if (rival)
        return {
          context,
          cause: toFailure(notSameError(`collective ${sequence} of ${position.scope}`, rival, call)),
        };
    }
  }
  return undefined;
}

function withAllRanks(headline: string, scene: Scene): string {
  return [headline, ...new Wording(scene).lines(scene.ranks())].join("\n");
}

/** A client has exited while others wait for it. They need not have promised to do nothing else. */
function findAbandonment(scene: Scene, isSteady: (rank: number) => boolean): Failure | undefined {
  const hasLeft = (rank: number): boolean => {
    const snapshot = scene.snapshots.get(rank);
    return snapshot?.clientLeft === true && snapshot.finalized && isSteady(rank);
  };
  if (!scene.ranks().some(hasLeft)) return undefined;
  const talking = new Set(framesInFlight(scene).flatMap(({ sender, receiver }) => [sender, receiver]));
  for (const snapshot of scene.snapshots.values()) {
    const { rank, finalized, blocked, outside, waits } = snapshot;
    // A program's own timer or socket may be about to withdraw its call.
    const mayGiveUp = outside.some((waker) => waker !== CLIENT_WAKER);
    if (finalized || !blocked || mayGiveUp || talking.has(rank)) continue;
    const leftOf = waits.map((wait) => {
      const others = scene.members(wait.context).filter((member) => member !== rank);
      const areAllDone = others.every((member) => scene.snapshots.get(member)?.finalized);
      return (scene.awaitedBy(snapshot, wait) ?? (areAllDone ? others : [])).filter(hasLeft);
    });
    // Once another call has ended, the rank may cancel the one that cannot.
    if (leftOf.length === 0 || leftOf.some((left) => left.length === 0)) continue;
    const headline = `the program of ${formatRanks(leftOf[0]!)} exited while rank ${rank} waits for it`;
    return { code: "MPI_ERR_PROC_FAILED", detail: withAllRanks(headline, scene) };
  }
  return undefined;
}

/** A rank has finalized without a collective that others wait in. No timer or socket of theirs can mend that. */
export function findDesertion(scene: Scene, isSteady: (rank: number) => boolean): Failure | undefined {
  const abandonment = findAbandonment(scene, isSteady);
  if (abandonment) return abandonment;
  const scopes = [...scene.snapshots.values()].flatMap((snapshot) => snapshot.scopes);
  const revocable = new Set(scopes.filter((scope) => scope.revocable).map(({ context }) => context));
  const seen = new Set<string>();
  for (const { context, name, collective, fence } of scopes) {
    const sequence = collective ?? fence;
    if (sequence === undefined || revocable.has(context) || seen.has(`${context}/${sequence}`)) continue;
    seen.add(`${context}/${sequence}`);
    const deserters = scene
      .absentees(context, collective === undefined ? "fences" : "collectives", sequence)
      .filter(
        (rank) => scene.snapshots.get(rank)?.finalized && isSteady(rank) && scene.position(rank, context),
      );
    if (deserters.length === 0) continue;
    const place = `${collective === undefined ? "fence" : "collective"} ${sequence} of ${name}`;
    const headline =
      `${formatRanks(deserters)} finalized without making ${place}, which other ranks wait in. ` +
      "All ranks must make the same collective calls in the same order";
    return { code: "MPI_ERR_NOT_SAME", detail: withAllRanks(headline, scene) };
  }
  return undefined;
}

function describeCycle(cycle: readonly number[]): string {
  const hops = cycle.map((rank) => `rank ${rank}`);
  if (hops.length > MOST_HOPS) hops.splice(MOST_HOPS - 2, hops.length - MOST_HOPS + 1, "…");
  return [...hops, hops[0]].join(" → ");
}

/** `isSteady` says whether a rank's snapshot equals its one before. */
export function findDeadlock(
  scene: Scene,
  isSteady: (rank: number) => boolean,
  describeAbsent?: DescribeAbsent,
): Failure | undefined {
  const stuck = stuckRanks(scene, isSteady);
  if (stuck.length === 0) return undefined;
  // A lost rank's calls are not what it waits for.
  const cycle = findCycle(
    scene,
    stuck.filter((rank) => !scene.snapshots.get(rank)!.lost),
  );
  const finalized = lateRanks(scene, stuck).filter((rank) => scene.snapshots.get(rank)?.finalized);
  const lost = stuck.filter((rank) => scene.snapshots.get(rank)!.lost);
  const lines = [`deadlock: ${formatRanks(stuck)} can never go on, and no message is on its way`];
  if (cycle.length > 0) lines.push(`  cycle: ${describeCycle(cycle)}`);
  else if (lost.length > 0)
    lines[0] = `the program awaits something that nothing is left to settle, on ${formatRanks(lost)}`;
  else if (finalized.length > 0) lines.push(`  cause: ${formatRanks(finalized)} finalized too early`);
  const ordered = [...new Set([...cycle, ...lost, ...stuck, ...scene.ranks()])];
  return {
    code: "MPI_ERR_PENDING",
    detail: [...lines, ...new Wording(scene, describeAbsent).lines(ordered)].join("\n"),
  };
}

/**
 * Why ranks that have all come to rest cannot go on, or undefined if some may. There is one snapshot for each
 * rank that has not failed, and each answers `placesOf` the others.
 */
export function explainStandstill(size: number, snapshots: readonly Snapshot[]): Failure | undefined {
  const present = new Set(snapshots.map(({ rank }) => rank));
  const failed = Array.from({ length: size }, (_, rank) => rank).filter((rank) => !present.has(rank));
  const scene = new Scene(size, snapshots, new Set(failed));
  const isSteady = (): boolean => true;
  return findDisagreement(scene)?.cause ?? findDesertion(scene, isSteady) ?? findDeadlock(scene, isSteady);
}
