import fc from "fast-check";
import { datatype } from "./index";

const range = (length) => [...Array(length).keys()];

test("a rank selects the elements whose owner it is by ScaLAPACK's formula, in the array's order", () => {
  const axis = fc.record({
    size: fc.integer({ min: 0, max: 9 }),
    ranks: fc.integer({ min: 1, max: 3 }),
    form: fc.nat(3),
    more: fc.nat(3),
  });
  const check = (axes, order) => {
    const [sizes, dims] = [axes.map(({ size }) => size), axes.map(({ ranks }) => ranks)];
    const dealt = axes.map(({ size, ranks, form, more }) => {
      const share = Math.ceil(size / ranks);
      const forms = [
        [ranks === 1 ? "none" : "block", share],
        ["cyclic", 1],
        [{ block: share + more + 1 }, share + more + 1],
        [{ cyclic: more + 1 }, more + 1],
      ];
      return forms[form];
    });
    const positions = Int32Array.from(range(sizes.reduce((a, b) => a * b)));
    const ownerOf = (position) => {
      const index = [];
      for (const at of order === "C" ? range(sizes.length).reverse() : range(sizes.length)) {
        index[at] = position % sizes[at];
        position = Math.floor(position / sizes[at]);
      }
      return dims.reduce(
        (rank, ranks, at) => rank * ranks + (Math.floor(index[at] / dealt[at][1]) % ranks),
        0,
      );
    };
    for (const rank of range(dims.reduce((a, b) => a * b))) {
      const type = datatype.darray({ sizes, distributions: dealt.map(([form]) => form), dims, rank, order });
      expect(type.over(positions).pack()).toEqual(positions.filter((position) => ownerOf(position) === rank));
      expect([type.lowerBound, type.extent]).toEqual([0, positions.length]);
    }
  };
  fc.assert(fc.property(fc.array(axis, { minLength: 1, maxLength: 3 }), fc.constantFrom("C", "F"), check), {
    seed: 1,
  });
});

test.each([
  [{ distributions: ["none"] }, "`dims[0]` must be 1"],
  [{ distributions: [{ block: 2 }] }, "2 blocks of 2 do not cover size 5"],
  [{ distributions: [{ cyclic: 0 }] }, "with n from 1"],
  [{ distributions: "block" }, "must be lists of 1 entries"],
  [{ rank: 2 }, "MPI_ERR_RANK"],
])("%j is refused", (change, message) => {
  expect(() =>
    datatype.darray({ sizes: [5], distributions: ["block"], dims: [2], rank: 0, ...change }),
  ).toThrow(message);
});

test("the true extent is that of the selected elements, whatever the bounds", () => {
  const trueBounds = ({ trueLowerBound, trueExtent }) => [trueLowerBound, trueExtent];
  expect(
    trueBounds(datatype.darray({ sizes: [10], distributions: [{ cyclic: 2 }], dims: [2], rank: 1 })),
  ).toEqual([2, 6]);
  expect(trueBounds(datatype.resized({ of: datatype.vector({ count: 3, stride: -2 }), extent: 1 }))).toEqual([
    -4, 5,
  ]);
  expect(trueBounds(datatype.contiguous({ count: 0 }))).toEqual([0, 0]);
});
