// From measurements to rules, and to words.
import { formatBytes } from "../../lib/quantities";
import type { Family } from "../../services/rank/collectives/algorithm";
import type { Rule, Rules } from "../../services/rank/collectives/selection/rules";
import type { Contest } from "./measure";

/** A smaller gain is likely to be noise, and does not unseat the automatic choice. */
const LEAST_GAIN = 1.05;
/** What `--check` counts as close to the fastest. */
const CLOSE = 1.15;

const ratioOf = ({ automaticSeconds, fastestSeconds }: Contest): number => automaticSeconds / fastestSeconds;
const percent = (ratio: number): string => `${Math.round(100 * (ratio - 1))}%`;
const placeOf = ({ family, bytes }: Contest): string =>
  family === "barrier" ? family : `${family} ${formatBytes(bytes)}`;

/** `contests` are in order of size. Each winner rules up to twice its size, half way to the next one timed. */
export function rulesFrom(contests: readonly Contest[], ranks: number, nodes: number): Rules {
  const rules: Partial<Record<Family, Rule[]>> = {};
  for (const [index, contest] of contests.entries()) {
    const { family, bytes } = contest;
    const algorithm = ratioOf(contest) >= LEAST_GAIN ? contest.fastest : contest.automatic;
    const list = (rules[family] ??= []);
    const previous = list.at(-1)?.algorithm === algorithm ? list.pop() : undefined;
    const least = previous?.bytes?.[0] ?? (list.at(-1)?.bytes?.[1] ?? -1) + 1;
    const next = contests[index + 1]?.family === family ? contests[index + 1]!.bytes : 4 * bytes;
    const most = 2 ** Math.floor(Math.log2(bytes * next) / 2);
    list.push({
      algorithm,
      ranks: [ranks, ranks],
      nodes: [nodes, nodes],
      bytes: family === "barrier" ? undefined : [least, most],
    });
  }
  return rules;
}

export function describeContest(contest: Contest): string {
  const timed = (name: string, seconds: number): string =>
    `${name.padEnd(22)}${(seconds * 1e6).toFixed(0).padStart(8)} µs`;
  const line = `${placeOf(contest).padEnd(23)}${timed(contest.automatic, contest.automaticSeconds)}`;
  if (contest.fastest === contest.automatic) return `${line}   is the fastest`;
  return `${line}   is ${percent(ratioOf(contest))} slower than ${contest.fastest}`;
}

export function summarize(contests: readonly Contest[]): string {
  const worst = contests.reduce((a, b) => (ratioOf(b) > ratioOf(a) ? b : a));
  const close = contests.filter((contest) => ratioOf(contest) <= CLOSE).length;
  const verdict = `The automatic choice is within ${percent(CLOSE)} of the fastest in ${close} of ${contests.length} cases.`;
  return ratioOf(worst) === 1
    ? verdict
    : `${verdict} The worst is ${placeOf(worst)}, ${percent(ratioOf(worst))} slower.`;
}
