import { describeSignature, notSameError } from "../../../lib/call-signature";
import { type Failure, toFailure } from "../../../lib/errors";
import type { Finalize } from "../../../proto/generated/rankwire/internal/v1/coordinator";
import type { Position } from "../../../proto/generated/rankwire/internal/v1/diagnosis";
import { CallComparison } from "./diagnosis/verdict";

interface ContextRecord {
  readonly first: Position;
  readonly comparisons: Map<number, CallComparison>;
}

function unequalCounts(a: Position, b: Position): Failure | undefined {
  if (a.collectives === b.collectives) return undefined;
  const [fewer, more] = a.collectives < b.collectives ? [a, b] : [b, a];
  const skipped = more.calls.find(({ sequence }) => sequence === fewer.collectives)?.signature;
  const detail =
    `rank ${fewer.rank} finalized without making collective ${fewer.collectives} of ${more.scope}, ` +
    `which rank ${more.rank} made${skipped ? ` as ${describeSignature(skipped)}` : ""}. ` +
    "All ranks must make the same collective calls in the same order";
  return { code: "MPI_ERR_NOT_SAME", detail };
}

/**
 * Finds the disagreements that no call reported. Two ranks that each broadcast as the root only send, so both
 * calls succeed, and the job would end as a success with different data on each.
 */
export class FinalCheck {
  readonly #records = new Map<number, ContextRecord>();
  readonly #findings = new Map<number, Failure>();
  /** A revocation for any other cause explains why ranks made different calls. */
  readonly #excused = new Set<number>();
  readonly #framesTo = new Map<number, number>();
  #isKnown = false;

  onRevoked(context: number, cause: Failure | undefined): void {
    if (cause?.code === "MPI_ERR_NOT_SAME") this.#findings.set(context, cause);
    else this.#excused.add(context);
  }

  onFinalize({ positions, sawDisagreement, traffic }: Finalize): void {
    for (const { peer, sent } of traffic)
      this.#framesTo.set(peer, ((this.#framesTo.get(peer) ?? 0) + sent) >>> 0);
    this.#isKnown ||= sawDisagreement;
    for (const position of positions) {
      if (this.#findings.has(position.context)) continue;
      const finding = this.#compare(position);
      if (finding) this.#findings.set(position.context, finding);
    }
  }

  framesTo(rank: number): number | undefined {
    return this.#framesTo.get(rank);
  }

  /** Once all have finalized. A program that caught such an error may end as it likes. */
  get failure(): Failure | undefined {
    return this.#isKnown
      ? undefined
      : [...this.#findings].find(([context]) => !this.#excused.has(context))?.[1];
  }

  #compare(position: Position): Failure | undefined {
    const { context, scope, rank, calls } = position;
    const record = this.#records.get(context) ?? {
      first: position,
      comparisons: new Map<number, CallComparison>(),
    };
    this.#records.set(context, record);
    for (const { sequence, signature } of calls) {
      if (signature === undefined) continue;
      const comparison = record.comparisons.get(sequence) ?? new CallComparison();
      record.comparisons.set(sequence, comparison);
      const rival = comparison.add({ rank, signature });
      if (rival)
        return toFailure(notSameError(`collective ${sequence} of ${scope}`, rival, { rank, signature }));
    }
    return unequalCounts(record.first, position);
  }
}
