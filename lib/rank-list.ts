/** Such as "rank 3" or "ranks 0-2, 5". */
export function formatRanks(ranks: readonly number[]): string {
  const runs: [number, number][] = [];
  for (const rank of [...ranks].sort((a, b) => a - b)) {
    const last = runs.at(-1);
    if (last?.[1] === rank - 1) last[1] = rank;
    else runs.push([rank, rank]);
  }
  const text = runs.map(([first, last]) =>
    first === last ? first : `${first}${last > first + 1 ? "-" : ", "}${last}`,
  );
  return `${ranks.length === 1 ? "rank" : "ranks"} ${text.join(", ")}`;
}
