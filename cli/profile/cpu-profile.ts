import type { Profiler } from "node:inspector";

/** One `.cpuprofile` from the consecutive profiles that a rank has saved. */
export function joinCpuProfiles(parts: readonly Profiler.Profile[]): Profiler.Profile {
  const nodes = new Map<string, Required<Pick<Profiler.ProfileNode, "id" | "callFrame" | "children">>>();
  const samples: number[] = [];
  const timeDeltas: number[] = [];
  const startTime = parts[0]?.startTime ?? 0;
  let lastTime = startTime;
  for (const part of parts) {
    const ids = new Map<number, number>();
    const parents = new Map<number, { id: number; children: number[] }>();
    // V8 lists a node before its children.
    for (const { id, callFrame, children = [] } of part.nodes) {
      const parent = parents.get(id);
      const key = JSON.stringify([parent?.id, callFrame]);
      let node = nodes.get(key);
      if (node === undefined) {
        nodes.set(key, (node = { id: nodes.size + 1, callFrame, children: [] }));
        parent?.children.push(node.id);
      }
      ids.set(id, node.id);
      for (const child of children) parents.set(child, node);
    }
    let time = part.startTime;
    part.samples?.forEach((id, index) => {
      time += part.timeDeltas![index]!;
      // The parts overlap a little.
      if (time <= lastTime) return;
      samples.push(ids.get(id)!);
      timeDeltas.push(time - lastTime);
      lastTime = time;
    });
  }
  return { nodes: [...nodes.values()], startTime, endTime: parts.at(-1)?.endTime ?? 0, samples, timeDeltas };
}
