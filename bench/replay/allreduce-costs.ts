// rankwire run -n 1 bench/replay/allreduce-costs.ts BYTES RANKS_PER_NODE SIZES [ALGORITHMS]
import { simulate } from "rankwire";
import { figure, printTable } from "../markdown.js";

const FLAT = ["binomial", "recursive-doubling", "tree", "pipelined-tree", "rabenseifner", "ring"];
const NEEDING_NODES = ["hierarchical", "rectangle", "rectangle-ring"];
/** A ring sends 2n² messages, which is 33 million on 4,096 ranks. */
const MOST_IN_RING = 256;

const [bytes = 8, ranksPerNode = 1] = process.argv.slice(2, 4).map(Number);
const sizes = (process.argv[4] ?? "16,256,4096").split(",").map(Number);
const algorithms = process.argv[5]?.split(",") ?? [
  "default",
  ...FLAT,
  ...(ranksPerNode > 1 ? NEEDING_NODES : []),
];
// All ranks reduce one array of zeros in place, which spares the memory and changes no message.
const data = new Float64Array(bytes / 8);

async function predict(name: string, size: number): Promise<string> {
  if (name.endsWith("ring") && size / (name === "ring" ? 1 : ranksPerNode) > MOST_IN_RING) return "-";
  const options = { into: data, algorithm: name === "default" ? undefined : name };
  const { seconds } = await simulate({ size, platform: { ranksPerNode } }, async (world) => {
    await world.allreduce(data, "sum", options);
  });
  return figure(seconds * 1000);
}

const rows = [];
for (const name of algorithms) {
  const row = [name];
  for (const size of sizes) row.push(await predict(name, size));
  rows.push(row);
}
printTable(
  `Simulated allreduce of ${bytes} B, ${ranksPerNode} a node, in ms:`,
  ["Ranks", ...sizes.map(String)],
  rows,
);
