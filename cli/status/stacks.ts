import { formatRanks } from "../../lib/rank-list";
import type { RankStatus } from "../../proto/generated/rankwire/internal/v1/diagnosis";

function linesOf({ state, stack, doing }: RankStatus): string[] {
  if (stack?.frames.length) return stack.frames.map((frame) => `at ${frame}`);
  if (state === "computing") return ["gave no stack in time: it may be in a native call, such as execSync"];
  return [state === "idle" ? `runs no JavaScript: ${doing}` : "no function of the program is running"];
}

/** Ranks that are at the same place share an entry. */
export function formatStacks(ranks: readonly RankStatus[]): string[] {
  const groups = new Map<string, number[]>();
  for (const rank of ranks) {
    const text = [`${rank.state}:`, ...linesOf(rank)].join("\n    ");
    groups.set(text, [...(groups.get(text) ?? []), rank.rank]);
  }
  return [...groups].flatMap(([text, alike]) => ["", `${formatRanks(alike)}, ${text}`]);
}
