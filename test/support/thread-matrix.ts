// Runs the collectives' matrix under the launcher, with ranks as threads.
import { join } from "node:path";
import { toEnvironment } from "../../lib/settings";
import { LAYOUTS, range } from "./collectives";
import { rankwire } from "./launch";
import { matrixSettings, sizesOn } from "./matrix";

export interface MatrixPlan {
  layout: string;
  ranksPerProcess: number;
  sizes?: number[];
  /** Chooses the trees' shapes, and the cases. */
  seed: number;
  /** Of the cases, from 0 to 1. */
  share?: number;
}

/** Each rank's node, in the smallest job of whole processes that holds each of `layouts`. */
function nodesHolding(layouts: number[][], ranksPerProcess: number): number[] {
  return range(1 + Math.max(...layouts.flat())).flatMap((node) => {
    const most = Math.max(...layouts.map((nodes) => nodes.filter((one) => one === node).length));
    return Array(Math.ceil(most / ranksPerProcess) * ranksPerProcess).fill(node);
  });
}

/** Starting ranks is dear, so one job serves all sizes, each as a communicator. Gives the number of cases. */
export async function runThreadMatrix(plan: MatrixPlan): Promise<number> {
  const { layout, ranksPerProcess, sizes = sizesOn(layout), seed, share = 1 } = plan;
  const layouts = sizes.map((size) => LAYOUTS[layout](size));
  const nodes = layout === "one node" ? layouts.at(-1) : nodesHolding(layouts, ranksPerProcess);
  const groups = layouts.map((wanted) => {
    const free = [...nodes];
    return wanted.map((node) => {
      const rank = free.indexOf(node);
      free[rank] = undefined;
      return rank;
    });
  });
  const flags = [
    "-n",
    nodes.length,
    "--ranks-per-process",
    ranksPerProcess,
    "--nodes",
    nodes.map((node) => `n${node}`),
  ];
  const program = [join(__dirname, "matrix-program.ts"), JSON.stringify({ layout, groups, seed, share })];
  // Ranks outside a communicator wait for as long as its cases take.
  const env = toEnvironment({ ...matrixSettings(seed), waitWarningSeconds: 3600 });
  const { code, stdout, stderr } = await rankwire(["run", ...flags.map(String), ...program], { env });
  expect({ code, stderr }).toEqual({ code: 0, stderr: "" });
  return Number(stdout);
}
