// Clusters the rows of a CSV file by k-means, and plots them. Each rank reads and keeps only its share.
//
//   rankwire run -n 4 k-means/main.ts DATA.csv [-k 3] [--scale] [--out clusters.svg]
//     [--columns A,B] [--header LINE] [--decimal ,]
import { writeFile } from "node:fs/promises";
import { parseArgs } from "node:util";
import { type Communicator, run } from "rankwire";
import { plot } from "./plot.js";
import { readPoints } from "./points.js";

const MOST_ITERATIONS = 300;
const MOST_DOTS = 3000;

function nearest(point: number[], centres: number[][]): { cluster: number; squared: number } {
  let [cluster, least] = [0, Infinity];
  for (let candidate = 0; candidate < centres.length; candidate++) {
    let squared = 0;
    for (let axis = 0; axis < point.length; axis++)
      squared += (point[axis]! - centres[candidate]![axis]!) ** 2;
    if (squared < least) [cluster, least] = [candidate, squared];
  }
  return { cluster, squared: least };
}

/** A random number in (0, 1) that depends on the row's number, and not on the rank that has the row. */
function chance(row: number, round: number): number {
  let bits = Math.imul(row + 1, 0x9e3779b1) + Math.imul(round + 1, 0x632be5ab);
  for (const factor of [0x85ebca6b, 0xc2b2ae35, 1]) bits = Math.imul(bits ^ (bits >>> 15), factor);
  return ((bits >>> 0) + 0.5) / 2 ** 32;
}

/** k-means++ as a race, which a row wins with a chance in proportion to its squared distance from the centres. */
async function seed(
  world: Communicator,
  points: number[][],
  firstRow: number,
  k: number,
): Promise<number[][]> {
  const centres: number[][] = [];
  while (centres.length < k) {
    let best: { score: number; point?: number[] } = { score: 0 };
    for (const [index, point] of points.entries()) {
      const weight = centres.length === 0 ? 1 : nearest(point, centres).squared;
      const score = weight / -Math.log(chance(firstRow + index, centres.length));
      if (score > best.score) best = { score, point };
    }
    const { point } = await world.allreduce(best, (left, right) => (right.score > left.score ? right : left));
    if (point === undefined) throw new Error(`there are only ${centres.length} different rows: lower -k`);
    centres.push(point);
  }
  return centres;
}

/** Each column's standard deviation, or 1 where it has none. */
async function spreads(
  world: Communicator,
  points: number[][],
  names: string[],
  rows: number,
): Promise<number[]> {
  const means = (term: (value: number, axis: number) => number): Promise<number[]> =>
    Promise.all(
      names.map(
        async (_, axis) =>
          (await world.exactSum(Float64Array.from(points, (point) => term(point[axis]!, axis)))) / rows,
      ),
    );
  const centre = await means((value) => value);
  const variances = await means((value, axis) => (value - centre[axis]!) ** 2);
  return variances.map((variance) => Math.sqrt(variance) || 1);
}

async function main(world: Communicator): Promise<void> {
  const { values, positionals } = parseArgs({
    allowPositionals: true,
    options: {
      k: { type: "string", short: "k", default: "3" },
      out: { type: "string", default: "clusters.svg" },
      scale: { type: "boolean", default: false },
      columns: { type: "string" },
      header: { type: "string" },
      decimal: { type: "string" },
    },
  });
  const [path] = positionals;
  if (path === undefined || !/^[1-9]\d{0,3}$/.test(values.k))
    throw new Error("usage: rankwire run -n N k-means/main.ts DATA.csv [-k 1…9999] [--out clusters.svg]");
  const say = (text: string): void => {
    if (world.rank === 0) console.log(text);
  };

  const { names, ignored, points } = await readPoints(world, path, values);
  const firstRow = (await world.exscan(points.length, "sum")) ?? 0;
  const rows = await world.allreduce(points.length, "sum");
  say(`${rows} rows of ${names.join(", ")}${ignored.length > 0 ? `; ignoring ${ignored.join(", ")}` : ""}`);

  const units = values.scale ? await spreads(world, points, names, rows) : names.map(() => 1);
  for (const point of points) units.forEach((unit, axis) => (point[axis]! /= unit));
  const unscaled = (point: number[]): number[] => point.map((value, axis) => value * units[axis]!);

  let centres = await seed(world, points, firstRow, Number(values.k));
  let sizes: number[] = [];
  const clusters = new Int32Array(points.length).fill(-1);
  for (let iteration = 1, moved = rows; moved > 0 && iteration <= MOST_ITERATIONS; iteration++) {
    // Each cluster has the sum of its points, and then their number.
    const width = names.length + 1;
    const sums = new Float64Array(centres.length * width);
    let ownMoved = 0;
    for (const [index, point] of points.entries()) {
      const { cluster } = nearest(point, centres);
      if (cluster !== clusters[index]) ownMoved++;
      clusters[index] = cluster;
      for (let axis = 0; axis < width; axis++) sums[cluster * width + axis]! += point[axis] ?? 1;
    }
    [moved] = await Promise.all([
      world.allreduce(ownMoved, "sum"),
      world.allreduce(sums, "sum", { into: sums }),
    ]);
    sizes = centres.map((_, cluster) => sums[(cluster + 1) * width - 1]!);
    centres = centres.map((centre, cluster) =>
      sizes[cluster] === 0
        ? centre
        : centre.map((_, axis) => sums[cluster * width + axis]! / sizes[cluster]!),
    );
    say(`iteration ${iteration}: ${moved} rows moved`);
  }

  const stride = Math.ceil(rows / MOST_DOTS);
  const ownDots = points.flatMap((point, index) =>
    (firstRow + index) % stride === 0 ? { point: unscaled(point), cluster: clusters[index]! } : [],
  );
  const dots = await world.gather(ownDots, { root: 0 });
  if (dots === undefined) return;
  centres = centres.map(unscaled);
  for (const [cluster, centre] of centres.entries())
    say(
      `cluster ${cluster + 1}: ${sizes[cluster]!} rows around ${centre.map((value) => value.toPrecision(6)).join(", ")}`,
    );
  await writeFile(values.out, plot(names, dots.flat(), centres));
  say(`wrote ${values.out}`);
}

// A TypeError is a bug. Any other error is about the input or a file, and a thrown string is reported with no stack.
await run((world) =>
  main(world).catch((error: unknown) => {
    throw error instanceof Error && !(error instanceof TypeError) ? error.message : error;
  }),
);
