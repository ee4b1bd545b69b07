import type { Algorithm, CallShape } from "../algorithm";
import type { Geometry } from "../shapes/geometry";
import { CROWDED_RULES, DEFAULT_RULES } from "./default-rules";
import type { Preferences } from "./preferences";
import { algorithmNamed, algorithmsOf, type Collective, FAMILY_OF } from "./registry";
import { describeRule, type Rule, type Rules, within } from "./rules";

/** What a communicator would do for a call, and why. */
export interface AlgorithmExplanation {
  /** The name of the one that would run. */
  algorithm: string;
  /** Why this one. */
  reason: string;
  /** The collective's other algorithms. One that is `eligible` could be asked for. */
  others: { algorithm: string; eligible: boolean; reason: string }[];
}

/** One entry of the order in which algorithms are tried. */
export interface Candidate {
  readonly algorithm: Algorithm;
  readonly rule: Rule;
  readonly reason: string;
  /** Set if a user asked for it, who should then hear when it is passed over. */
  readonly askedBy?: string;
}

/** The choice for one collective on one communicator. It reads only facts that all ranks share. */
export class Selector {
  /** The user's choices, the tuning file's rules, the built-in rules, and last the general algorithm. */
  readonly candidates: readonly Candidate[];
  readonly #collective: Collective;
  readonly #geometry: Geometry;
  /** For each algorithm that fails one of the first two gates, why. */
  readonly #barred = new Map<Algorithm, string>();

  /** `preferences` go from the narrowest to the widest. */
  constructor(collective: Collective, geometry: Geometry, preferences: readonly Preferences[], tuned: Rules) {
    this.#collective = collective;
    this.#geometry = geometry;
    const [general, ...optimized] = algorithmsOf(collective) as [Algorithm, ...Algorithm[]];
    for (const algorithm of optimized) {
      const disabler = preferences.find(({ disabled }) => disabled.includes(collective, algorithm.name));
      const reason = disabler ? `${disabler.disabled.origin} turns it off` : algorithm.unfitFor?.(geometry);
      if (reason !== undefined) this.#barred.set(algorithm, reason);
    }
    const family = FAMILY_OF[collective];
    const fromRules = (rules: Rules, source: string): Candidate[] =>
      [...(collective === family ? [] : (rules[collective] ?? [])), ...(rules[family] ?? [])]
        .filter(({ ranks, nodes }) => within(ranks, geometry.size) && within(nodes, geometry.nodes.length))
        .map((rule) => this.#candidate(rule, `${source} picks it ${describeRule(rule)}`));
    this.candidates = [
      ...preferences.flatMap(({ chosen }) => {
        const algorithm = chosen.choiceFor(collective);
        if (algorithm === undefined) return [];
        return [
          { ...this.#candidate({ algorithm }, `${chosen.origin} asks for it`), askedBy: chosen.origin },
        ];
      }),
      ...fromRules(tuned, "the tuning file"),
      ...(geometry.crowded ? fromRules(CROWDED_RULES, "the table for more ranks than cores") : []),
      ...fromRules(DEFAULT_RULES, "the built-in table"),
      this.#candidate({ algorithm: general.name }, "it is the general algorithm, and no rule picks another"),
    ];
  }

  /** The three gates: it is on, it suits the communicator, and it suits the call. Gives why not, if not. */
  obstacle(algorithm: Algorithm, call: CallShape): string | undefined {
    return this.#barred.get(algorithm) ?? algorithm.cannotServe?.(call, this.#geometry);
  }

  select(call: CallShape): Candidate {
    return this.candidates.find(
      ({ algorithm, rule }) => within(rule.bytes, call.bytes) && this.obstacle(algorithm, call) === undefined,
    )!;
  }

  explain(call: CallShape): AlgorithmExplanation {
    const winner = this.select(call);
    const others = algorithmsOf(this.#collective)
      .filter((algorithm) => algorithm !== winner.algorithm)
      .map((algorithm) => {
        const obstacle = this.obstacle(algorithm, call);
        const reason = obstacle ?? this.#whyPassedOver(algorithm, winner, call);
        return { algorithm: algorithm.name, eligible: obstacle === undefined, reason };
      });
    return { algorithm: winner.algorithm.name, reason: winner.reason, others };
  }

  #whyPassedOver(algorithm: Algorithm, winner: Candidate, { bytes }: CallShape): string {
    const own = this.candidates.filter((candidate) => candidate.algorithm === algorithm);
    if (own.length === 0) return "no rule picks it for this communicator";
    if (own.some(({ rule }) => within(rule.bytes, bytes))) return `${winner.algorithm.name} comes first`;
    return `${own[0]!.reason} only${bytes === undefined ? ", and not all ranks know this call's size" : ""}`;
  }

  #candidate(rule: Rule, reason: string): Candidate {
    return { algorithm: algorithmNamed(this.#collective, rule.algorithm)!, rule, reason };
  }
}
