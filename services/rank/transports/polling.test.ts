import { hasCoreToItself } from "./cores";
import { RealClock } from "./real-clock";

const roster = (...places: string[]) => ({
  rank: 0,
  members: places
    .map((place) => place.split("@"))
    .map(([host, node, affinity]) => ({ host, node, affinity })),
});

test.each([
  ["two ranks on two cores", roster("a@a", "a@a"), 2, Infinity, true],
  ["three ranks on two cores", roster("a@a", "a@a", "a@a"), 2, Infinity, false],
  ["ranks that are pinned to a core each", roster("a@a@0", "a@a@1", "a@a@2"), 1, Infinity, true],
  ["two ranks that are pinned to the same core", roster("a@a@0", "a@a@0", "a@a@1"), 1, Infinity, false],
  ["nodes that are only pretended", roster("a@x", "a@y", "a@z"), 2, Infinity, false],
  ["three pods on a node of two cores", roster("p@n", "q@n", "r@n"), 2, Infinity, false],
  ["pods with a core each, on a large node", roster("p@n", "q@n", "r@n"), 64, 1, true],
  ["a pod with half a core", roster("p@n", "q@m"), 64, 0.5, false],
])("polling with %s", (_, members, cores, quota, expected) => {
  expect(hasCoreToItself(members, cores, quota)).toBe(expected);
});

test("a waiting rank stops polling by itself", async () => {
  const polling = () => process.getActiveResourcesInfo().includes("Immediate");
  new RealClock(0.001).setWaiting(true);
  expect(polling()).toBe(true);
  while (polling()) await new Promise((resolve) => setTimeout(resolve, 5));
});
