import { Geometry } from "./geometry";

/** "a1" is process 1 of node a. */
const geometry = (seats) => new Geometry(seats.split(" ").map(([node, process]) => ({ node, process })));

test("ranks dealt to nodes in turn make a rectangle whose ring keeps each node's ranks adjacent", () => {
  const { nodes, ring, rectangular, consecutive, slotOf } = geometry("a0 b1 a2 b3 a4 b5");
  expect({ nodes, ring, rectangular, consecutive, slots: [...slotOf] }).toEqual({
    nodes: [
      [0, 2, 4],
      [1, 3, 5],
    ],
    ring: [0, 2, 4, 1, 3, 5],
    rectangular: true,
    consecutive: false,
    slots: [0, 0, 1, 1, 2, 2],
  });
});

test("threads, processes and nodes make three levels, and a process's name counts only on its node", () => {
  const { levels, rectangular, consecutive } = geometry("a0 a0 a1 a1 a1 b0 b0 b1");
  expect([rectangular, consecutive]).toEqual([false, true]);
  expect(levels.map((level) => [level.meetingOf(4), level.indexOf(4)])).toEqual([
    [[2, 3, 4], 2],
    [[0, 2], 1],
    [[0, 5], 0],
  ]);
  expect(levels[0].meetingOf(6)).toEqual([5, 6]);
});

test.each([
  ["a0", 0],
  ["a0 a0 a0", 1],
  ["a0 a1 a2", 1],
  ["a0 b0 c0", 1],
  ["a0 a0 a1", 2],
  ["a0 a0 b0", 2],
])("%s has %i levels", (seats, count) => {
  expect(geometry(seats).levels).toHaveLength(count);
});
