import { describeValue } from "../../../../lib/describe-value";
import { MpiError } from "../../../../lib/errors";
import { formatBytes } from "../../../../lib/quantities";
import type { Channel } from "../../messaging/channel";
import type { LocalRank } from "../../messaging/local-rank";
import type { CallShape } from "../algorithm";
import { geometryOf } from "../shapes/geometry";
import { jobPolicyOf } from "./job-policy";
import type { Preferences } from "./preferences";
import { algorithmNamed, type AlgorithmOf, algorithmsOf, type Collective } from "./registry";
import { type Rules, within } from "./rules";
import { type AlgorithmExplanation, type Candidate, Selector } from "./selector";

const WARNINGS_GIVEN = new WeakMap<LocalRank, Set<string>>();

/** One communicator's algorithms. Rank 0 speaks for all ranks, as they all reach the same choice. */
export class AlgorithmTable {
  /** Of the latest collective to start, or for a rank that learns it from the root, to be learnt. */
  last: string | undefined;
  readonly #channel: Channel;
  readonly #selectors = new Map<Collective, Selector>();
  #preferences: Preferences | undefined;

  constructor(channel: Channel) {
    this.#channel = channel;
  }

  /** The communicator's own, which come before the job's. */
  get preferences(): Preferences | undefined {
    return this.#preferences;
  }

  set preferences(preferences: Preferences | undefined) {
    this.#preferences = preferences;
    this.release();
  }

  /** Throws if `requested`, the call's own choice, cannot run. A wider choice falls back. */
  choose<C extends Collective>(collective: C, call: CallShape, requested: unknown): AlgorithmOf<C> {
    const selector = this.#selector(collective);
    const winner =
      requested === undefined ? selector.select(call) : this.checkRequest(collective, call, requested);
    this.last = winner.algorithm.name;
    if (this.#channel.rank === 0) {
      if (requested === undefined) this.#warnOfFallback(collective, selector, call, winner);
      this.#log(collective, call, winner.reason);
    }
    return winner.algorithm as AlgorithmOf<C>;
  }

  /** Takes on the choice of a root, who alone knows the size. */
  follow<C extends Collective>(collective: C, call: CallShape, name: string): AlgorithmOf<C> {
    const algorithm = algorithmNamed(collective, name);
    if (algorithm === undefined) {
      throw new MpiError(
        "MPI_ERR_NOT_SAME",
        `the root runs ${collective} by ${name}, which this copy of rankwire lacks`,
      );
    }
    this.last = name;
    if (this.#channel.rank === 0) {
      this.#warnOfFallback(collective, this.#selector(collective), call, { algorithm });
      this.#log(collective, call, "the root chose it");
    }
    return algorithm as AlgorithmOf<C>;
  }

  checkRequest(
    collective: Collective,
    call: CallShape,
    requested: unknown,
  ): Pick<Candidate, "algorithm" | "reason"> {
    const selector = this.#selector(collective);
    const algorithm = algorithmNamed(collective, requested);
    const obstacle = algorithm ? selector.obstacle(algorithm, call) : "there is no such algorithm";
    if (obstacle === undefined) return { algorithm: algorithm!, reason: "the call asks for it" };
    const valid = algorithmsOf(collective).filter((other) => selector.obstacle(other, call) === undefined);
    throw new MpiError(
      "MPI_ERR_ARG",
      `${collective} cannot run by ${describeValue(requested)}: ${obstacle}. ` +
        `Leave \`algorithm\` out, or use one of ${valid.map(({ name }) => `"${name}"`).join(", ")}`,
    );
  }

  explain(collective: Collective, call: CallShape): AlgorithmExplanation {
    return this.#selector(collective).explain(call);
  }

  release(): void {
    this.#selectors.clear();
  }

  #selector(collective: Collective): Selector {
    let selector = this.#selectors.get(collective);
    if (selector === undefined) {
      const job = jobPolicyOf(this.#channel.endpoint.settings);
      const preferences = this.#preferences ? [this.#preferences, job] : [job];
      selector = new Selector(collective, geometryOf(this.#channel), preferences, job.tuned);
      this.#selectors.set(collective, selector);
      this.#warnOfMistakes(job, this.#channel.endpoint.rank);
      this.#warnOfIdleTuning(job.tuned);
      if (this.#preferences) this.#warnOfMistakes(this.#preferences, this.#channel.rank);
    }
    return selector;
  }

  #warnOfMistakes({ chosen, disabled }: Preferences, rank: number): void {
    if (rank !== 0) return;
    for (const { origin, problems } of [chosen, disabled]) {
      for (const problem of problems) {
        this.#warnOnce(origin + problem, `part of ${origin} is ignored: ${problem}`);
      }
    }
  }

  /** A file that was measured on another number of ranks would otherwise do nothing, unnoticed. */
  #warnOfIdleTuning(tuned: Rules): void {
    const { endpoint, size } = this.#channel;
    const rules = Object.values(tuned).flat();
    if (rules.length === 0 || endpoint.rank !== 0 || size < endpoint.roster.members.length) return;
    const nodeCount = geometryOf(this.#channel).nodes.length;
    if (rules.some(({ ranks, nodes }) => within(ranks, size) && within(nodes, nodeCount))) return;
    const job = `${size} ranks on ${nodeCount} node${nodeCount === 1 ? "" : "s"}`;
    this.#warnOnce(
      "tuning",
      `the tuning file has no rule for ${job}: tune with this layout, or widen its rules`,
    );
  }

  #warnOfFallback(
    collective: Collective,
    selector: Selector,
    call: CallShape,
    winner: Pick<Candidate, "algorithm">,
  ): void {
    const { algorithm, askedBy } = selector.candidates[0]!;
    // One rank sends no message, so nothing is lost by any choice.
    if (askedBy === undefined || algorithm === winner.algorithm || this.#channel.size === 1) return;
    const obstacle = selector.obstacle(algorithm, call);
    if (obstacle === undefined) return;
    this.#warnOnce(
      `${askedBy} ${collective} ${algorithm.name}`,
      `${askedBy} asks for ${algorithm.name}, but ${collective} on ${this.#channel.name} runs by ` +
        `${winner.algorithm.name} instead: ${obstacle}`,
    );
  }

  /** A rank speaks once on each `topic`, however many calls and communicators it comes up in. */
  #warnOnce(topic: string, message: string): void {
    const { endpoint } = this.#channel;
    const given = WARNINGS_GIVEN.get(endpoint) ?? new Set();
    if (given.has(topic)) return;
    WARNINGS_GIVEN.set(endpoint, given.add(topic));
    endpoint.warn(message);
  }

  #log(collective: Collective, { bytes }: CallShape, reason: string): void {
    const { endpoint, name } = this.#channel;
    if (!endpoint.settings.verboseAlgorithms) return;
    const size = bytes === undefined || collective === "barrier" ? "" : ` of ${formatBytes(bytes)}`;
    endpoint.warn(`${collective}${size} on ${name} runs by ${this.last!}: ${reason}`, "note");
  }
}
