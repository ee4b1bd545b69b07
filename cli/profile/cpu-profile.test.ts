import { joinCpuProfiles } from "./cpu-profile";

const node = (id: number, functionName: string, children: number[] = []) => ({
  id,
  children,
  callFrame: { functionName, url: "", scriptId: "0", lineNumber: 0, columnNumber: 0 },
});

test("parts that number their nodes differently become one tree, and a sample that both hold counts once", () => {
  const { nodes, samples, timeDeltas, startTime, endTime } = joinCpuProfiles([
    {
      nodes: [node(1, "root", [2]), node(2, "a")],
      ...{ startTime: 100, endTime: 125, samples: [2, 2], timeDeltas: [10, 10] },
    },
    {
      nodes: [node(1, "root", [2, 4]), node(2, "b", [3]), node(3, "a"), node(4, "a")],
      ...{ startTime: 115, endTime: 150, samples: [4, 3, 4], timeDeltas: [5, 10, 10] },
    },
  ]);
  const pathOf = (id: number): string => {
    const parent = nodes.find(({ children }) => children.includes(id));
    return `${parent ? pathOf(parent.id) : ""}/${nodes.find((one) => one.id === id).callFrame.functionName}`;
  };
  expect(samples.map(pathOf)).toEqual(["/root/a", "/root/a", "/root/b/a", "/root/a"]);
  expect([nodes.length, startTime, endTime, timeDeltas]).toEqual([4, 100, 150, [10, 10, 10, 10]]);
});
