import { LAYOUTS, SHRUNK } from "../../../test/support/collectives";
import { byDepth } from "../../../test/support/depth";
import { collectivesOn, matrixSettings, runMatrix, sizesOn } from "../../../test/support/matrix";
import { runWorld } from "../../../test/support/world";
import { algorithmsOf, COLLECTIVES } from "./selection/registry";

const covered = new Set();

function cover(collective, algorithm) {
  if (algorithm) covered.add(`${collective} ${algorithm}`);
  return true;
}

describe.each(Object.keys(LAYOUTS))("on the layout %s", (layout) => {
  test.each(byDepth({ quick: layout === "one node" ? [1, 2, 5, 8] : [6], full: sizesOn(layout) }))(
    "every algorithm agrees with the serial model on %i ranks",
    async (size) => {
      const [nodes, settings] = [LAYOUTS[layout](size), matrixSettings(size)];
      await runWorld({ size, seed: size + layout.length, nodes, settings }, (world) =>
        runMatrix(world, collectivesOn(layout), cover),
      );
    },
  );
});

test.each([
  ["aaaaaa", "001122"],
  ["aaaaabbb", "00111001"],
  ["abababab", "00110011"],
])("so it does on nodes %s whose ranks share processes %s", async (nodes, processes) => {
  const options = { size: nodes.length, nodes: [...nodes], processes: [...processes], settings: SHRUNK };
  await runWorld(options, async (world) => {
    await world.barrier({ algorithm: "hierarchical" });
    await runMatrix(world, ["bcast", "reduce", "allreduce"], cover);
  });
});

test("the matrix has run every algorithm in the registry", () => {
  const all = COLLECTIVES.filter((name) => name !== "barrier").flatMap((collective) =>
    algorithmsOf(collective).map(({ name }) => `${collective} ${name}`),
  );
  expect([...covered].sort()).toEqual(all.sort());
});
