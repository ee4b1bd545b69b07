import fc from "fast-check";
import { ChangedElements } from "./changed-elements";

const LENGTH = 160;
const range = fc
  .nat(LENGTH - 1)
  .chain((offset) =>
    fc.tuple(fc.constant(offset), fc.integer({ min: 1, max: Math.min(70, LENGTH - offset) })),
  );

test("each take gives the longest runs of exactly the elements marked since the last", () => {
  const property = fc.property(fc.array(fc.array(range, { maxLength: 5 })), (rounds) => {
    const changed = new ChangedElements(LENGTH);
    for (const ranges of rounds) {
      const model = new Array(LENGTH).fill(".");
      for (const [offset, count] of ranges) {
        changed.mark(offset, count);
        model.fill("x", offset, offset + count);
      }
      const runs = [];
      changed.take((offset, count) => runs.push([offset, count]));
      expect(runs).toEqual(
        [...model.join("").matchAll(/x+/g)].map((match) => [match.index, match[0].length]),
      );
    }
  });
  fc.assert(property, { seed: 1 });
});
