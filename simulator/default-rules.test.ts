import { simulate } from "rankwire";

async function secondsOf(collective, nodes, algorithm) {
  const data = new Float64Array(2 ** 19);
  const options = collective === "reduce" ? { root: 0, algorithm } : { into: data, algorithm };
  const { seconds } = await simulate({ size: 2 * nodes, platform: { nodes } }, async (world) => {
    await world[collective](data, "sum", options);
  });
  return seconds;
}

test.each([
  ["allreduce", 2],
  ["allreduce", 3],
  ["reduce", 2],
  ["reduce", 4],
])("a large %s on %d nodes runs by the better of the ring and the hierarchy", async (collective, nodes) => {
  const ring = await secondsOf(collective, nodes, "rectangle-ring");
  const hierarchy = await secondsOf(collective, nodes, "hierarchical");
  expect(await secondsOf(collective, nodes)).toBe(Math.min(ring, hierarchy));
});
