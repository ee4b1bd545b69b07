// Shapes for Cartesian grids.

/**
 * `count` factors of `product`, largest first, with the least gap between the largest and the smallest. Among
 * equal gaps the smallest leading factors win, so 16 in three is 4, 2, 2, and 72 in two is 9, 8.
 */
export function balancedFactors(product: number, count: number): number[] {
  const divisors = divisorsOf(product);
  const chosen: number[] = [];
  let best: number[] = [];
  let bestGap = Infinity;
  const search = (rest: number, ceiling: number): void => {
    const open = count - chosen.length;
    if (rest === 1) {
      const gap = (chosen[0] ?? 1) - (open > 0 ? 1 : (chosen.at(-1) ?? 1));
      if (gap < bestGap) [best, bestGap] = [[...chosen], gap];
      return;
    }
    for (const factor of divisors) {
      if (factor > ceiling) return;
      if (rest % factor !== 0 || factor ** open < rest) continue;
      // The smallest factor to come is at most their geometric mean, which only falls as this one grows.
      const smallest = open === 1 ? factor : Math.floor((rest / factor) ** (1 / (open - 1)) + 1e-6);
      if ((chosen[0] ?? factor) - smallest >= bestGap) return;
      chosen.push(factor);
      search(rest / factor, factor);
      chosen.pop();
    }
  };
  search(product, product);
  return Array.from({ length: count }, (_, index) => best[index] ?? 1);
}

function divisorsOf(product: number): number[] {
  const small: number[] = [];
  for (let divisor = 1; divisor * divisor <= product; divisor++)
    if (product % divisor === 0) small.push(divisor);
  return [...new Set([...small, ...small.map((divisor) => product / divisor).reverse()])];
}
