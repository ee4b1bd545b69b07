import { layOut } from "./layout";

test.each([
  ["2", 4, "node0 node0 node1 node1"],
  ["2", 3, "node0 node0 node1"],
  ["a:3,b:1", 4, "a a a b"],
  ["a,b", 5, "a b a b a"],
  ["a:2, b:2", 8, "a a b b a a b b"],
  ["b,a,a,b", 4, "b a a b"],
])("%s places %d ranks", (layout, size, nodes) => {
  expect(layOut(layout, size).join(" ")).toBe(nodes);
});

test.each(["0", "5", "", "a,,b", "a:0", "a:x", "a:5", "a b"])("%j is refused for four ranks", (layout) => {
  expect(() => layOut(layout, 4)).toThrow(`--nodes "${layout}"`);
});
