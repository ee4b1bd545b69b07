// Solves Poisson's equation on a square grid by conjugate gradients. Each rank owns a block of rows of a sparse
// matrix, and gets the entries of the vector that its rows reach from its neighbours in a graph.
//
//   rankwire run -n 4 conjugate-gradients.ts [--grid 300] [--exact]
//
// With --exact, the dot products are exact sums, and every iteration has the same bits on any number of ranks.
import { createHash } from "node:crypto";
import { parseArgs } from "node:util";
import { blockOwner, blockRange, type Communicator, run } from "rankwire";

const TOLERANCE = 1e-8;

/** Compressed rows: row i has the entries from `starts[i]` up to `starts[i + 1]`. */
interface Rows {
  readonly starts: Int32Array;
  readonly columns: Int32Array;
  readonly values: Float64Array;
}

function poissonRows(grid: number, start: number, end: number): Rows {
  const starts = new Int32Array(end - start + 1);
  const columns = new Int32Array(5 * (end - start));
  const values = new Float64Array(columns.length);
  let count = 0;
  for (let row = start; row < end; row++) {
    const [left, right] = [row % grid > 0 ? row - 1 : -1, (row + 1) % grid > 0 ? row + 1 : -1];
    for (const column of [row - grid, left, row, right, row + grid]) {
      if (column < 0 || column >= grid * grid) continue;
      columns[count] = column;
      values[count++] = column === row ? 4 : -1;
    }
    starts[row - start + 1] = count;
  }
  return { starts, columns: columns.subarray(0, count), values };
}

function multiplyRows({ starts, columns, values }: Rows, vector: Float64Array, product: Float64Array): void {
  for (let row = 0, entry = 0; row < product.length; row++) {
    let sum = 0;
    for (const end = starts[row + 1]!; entry < end; entry++) sum += values[entry]! * vector[columns[entry]!]!;
    product[row] = sum;
  }
}

/** Plans the exchange for any sparse matrix. `vector` has this rank's entries, and then room for its neighbours'. */
async function distribute(
  world: Communicator,
  order: number,
  rows: Rows,
): Promise<{ vector: Float64Array; multiply: (product: Float64Array) => Promise<void> }> {
  const { start, end } = blockRange(order, world);
  const foreign = [...new Set(rows.columns.filter((column) => column < start || column >= end).sort())];
  const wanted = Array.from({ length: world.size }, (): number[] => []);
  for (const column of foreign) wanted[blockOwner(column, order, world)]!.push(column);
  const owed = await world.alltoall(wanted);
  const ranksIn = (lists: number[][]): number[] =>
    lists.flatMap((list, rank) => (list.length > 0 ? rank : []));
  const graph = await world.createDistGraphAdjacent({
    sources: ranksIn(wanted),
    destinations: ranksIn(owed),
  });

  const places = new Map(foreign.map((column, index) => [column, end - start + index]));
  const local = { ...rows, columns: rows.columns.map((column) => places.get(column) ?? column - start) };
  const vector = new Float64Array(end - start + foreign.length);
  const exchange = {
    counts: graph.destinations.map((rank) => owed[rank]!.length),
    into: vector.subarray(end - start),
  };
  const picks = owed.flat();
  const outgoing = new Float64Array(picks.length);
  const multiply = async (product: Float64Array): Promise<void> => {
    picks.forEach((column, index) => (outgoing[index] = vector[column - start]!));
    await graph.neighborAlltoallv(outgoing, exchange);
    multiplyRows(local, vector, product);
  };
  return { vector, multiply };
}

/** out = a + factor · b */
function addScaled(out: Float64Array, a: Float64Array, factor: number, b: Float64Array): void {
  for (let i = 0; i < out.length; i++) out[i] = a[i]! + factor * b[i]!;
}

function dotProduct(
  world: Communicator,
  length: number,
  exact: boolean,
): (a: Float64Array, b: Float64Array) => Promise<number> {
  const terms = new Float64Array(exact ? length : 0);
  return (a, b) => {
    if (exact) {
      for (let i = 0; i < length; i++) terms[i] = a[i]! * b[i]!;
      return world.exactSum(terms);
    }
    let sum = 0;
    for (let i = 0; i < length; i++) sum += a[i]! * b[i]!;
    return world.allreduce(sum, "sum");
  };
}

await run(async (world) => {
  const { values } = parseArgs({
    options: { grid: { type: "string", default: "300" }, exact: { type: "boolean", default: false } },
  });
  if (!/^[1-9]\d{0,3}$/.test(values.grid)) throw `--grid must be from 1 to 9999, not "${values.grid}"`;
  const grid = Number(values.grid);
  const { start, end } = blockRange(grid * grid, world);
  const { vector, multiply } = await distribute(world, grid * grid, poissonRows(grid, start, end));
  const dot = dotProduct(world, end - start, values.exact);

  // The right-hand side is made from a known solution. With x = 0, it is also the first residual.
  const direction = vector.subarray(0, end - start);
  const known = direction.map((_, index) => 1 + ((start + index) % 7) / 7);
  const [x, residual, product] = [direction.slice(), direction.slice(), direction.slice()];
  direction.set(known);
  await multiply(residual);
  direction.set(residual);

  let squared = await dot(residual, residual);
  const began = world.wtime();
  const history: number[] = [];
  for (const goal = TOLERANCE ** 2 * squared; squared > goal; history.push(squared)) {
    await multiply(product);
    const step = squared / (await dot(direction, product));
    addScaled(x, x, step, direction);
    addScaled(residual, residual, -step, product);
    const next = await dot(residual, residual);
    addScaled(direction, residual, next / squared, direction);
    squared = next;
  }
  const seconds = world.wtime() - began;

  const ownError = x.reduce((worst, value, index) => Math.max(worst, Math.abs(value - known[index]!)), 0);
  const error = await world.reduce(ownError, "max", { root: 0 });
  if (error === undefined) return;
  const checksum = createHash("sha256").update(Float64Array.from(history)).digest("hex").slice(0, 16);
  console.log(
    `${history.length} iterations, largest error ${error.toExponential(2)}, residuals' checksum ${checksum}`,
  );
  console.log(`solved in ${seconds.toFixed(3)} s`);
});
