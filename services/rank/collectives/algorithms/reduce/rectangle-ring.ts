// A reduce-scatter on a ring that keeps each node's ranks adjacent, so that one block enters and one leaves a node in
// each step. Then every rank sends its block to the root. For large arrays and built-in operators.
// Cost: p α + (2nβ + nγ)(p - 1)/p.
// Source: Rabenseifner (2004), and Faraj et al. (2009).
import { type Algorithm, asArray, needsDivisible, needsSharedNode } from "../../algorithm";
import { evenBlocks, reduceScatterOnRing } from "../../phases/ring";
import { ringOf } from "../../shapes/layout";

export const rectangleRing: Algorithm<"reduce"> = {
  name: "rectangle-ring",
  summary: "a reduce-scatter on a ring with each node's ranks adjacent, then a gather",
  unfitFor: needsSharedNode,
  cannotServe: needsDivisible,
  async run(team, partial, root) {
    const ring = ringOf(team);
    const blocks = evenBlocks(asArray(partial), ring.size);
    await reduceScatterOnRing(ring, blocks);
    if (team.rank !== root) return team.send(root, blocks[ring.rank]!.payload);
    await Promise.all(
      blocks.flatMap((block, owner) => (owner === ring.rank ? [] : [ring.recv(owner, block.replacing())])),
    );
    asArray(partial).assembled();
  },
};
