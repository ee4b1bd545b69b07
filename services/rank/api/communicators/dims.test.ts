import { dimsCreate } from "./dims";

/** Every way to write `product` as `count` factors that do not increase. */
function factorisations(product, count, ceiling = product) {
  if (count === 0) return product === 1 ? [[]] : [];
  const found = [];
  for (let factor = 1; factor <= Math.min(product, ceiling); factor++) {
    if (product % factor !== 0) continue;
    for (const rest of factorisations(product / factor, count - 1, factor)) found.push([factor, ...rest]);
  }
  return found;
}

test.each([
  // From the standard.
  [6, 2, [3, 2]],
  [7, 2, [7, 1]],
  [6, [0, 3, 0], [2, 3, 1]],
  // From Open MPI 4.1.4.
  [16, 3, [4, 2, 2]],
  [24, 3, [4, 3, 2]],
  [64, 4, [4, 4, 2, 2]],
  [100, 3, [5, 5, 4]],
  [1024, 3, [16, 8, 8]],
  // Dealing out the primes greedily gives 12, 6.
  [72, 2, [9, 8]],
  [1, 0, []],
  [6, Int32Array.of(2, 3), [2, 3]],
  [2 ** 31 - 1, 3, [2 ** 31 - 1, 1, 1]],
])("dimsCreate(%j, %j) is %j", (size, dims, expected) => {
  expect(dimsCreate(size, dims)).toEqual(expected);
});

test("no shape has a smaller gap between its extents", () => {
  const gap = (shape) => shape[0] - shape.at(-1);
  for (let size = 1; size <= 400; size++) {
    for (let count = 1; count <= 5; count++) {
      const [best] = factorisations(size, count).sort((a, b) => gap(a) - gap(b));
      expect(dimsCreate(size, count)).toEqual(best);
    }
  }
});

test.each([2, 3, 6, 10, 15, 64])("the size with the most divisors gets %i dimensions", (count) => {
  expect(dimsCreate(2_095_133_040, count).reduce((a, b) => a * b)).toBe(2_095_133_040);
});

test.each([
  [7, [0, 3, 0], "MPI_ERR_DIMS"],
  [12, [2, 3], "MPI_ERR_DIMS"],
  [2, 0, "MPI_ERR_DIMS"],
  [6, [-1, 0], "MPI_ERR_DIMS"],
  [6, 1.5, "MPI_ERR_DIMS"],
  [6, undefined, "MPI_ERR_DIMS"],
  [0, 2, "MPI_ERR_ARG"],
])("dimsCreate(%j, %j) is refused", (size, dims, code) => {
  expect(() => dimsCreate(size, dims)).toThrow(code);
});
