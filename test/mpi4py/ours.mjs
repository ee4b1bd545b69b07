// Runs the cases in FOLDER/cases.json as peer.py does, and writes each rank's results to FOLDER/ours-RANK.json.
import { readFileSync, writeFileSync } from "node:fs";
import { datatype, run } from "rankwire";

async function runCase(world, { call, type, op, root, counts, inputs }) {
  const { rank, size } = world;
  const data = new globalThis[type](Uint8Array.from(Buffer.from(inputs[rank], "hex")).buffer);
  const shares = counts[0];
  if (op?.endsWith("loc")) {
    const result = await world[call]({ value: data, index: new Int32Array(data.length).fill(rank) }, op, {
      root,
    });
    return [result?.value, result?.index];
  }
  if (op) return world[call](data, op, { root, counts: shares });
  const block = data.length / size;
  const blocks = shares.map((_, peer) => data.subarray(peer * block, (peer + 1) * block));
  const column = datatype.vector({ count: block, blockLength: 1, stride: size });
  switch (call) {
    case "barrier":
      return world.barrier();
    case "scatter":
    case "alltoall":
      return world[call](blocks, { root });
    case "gatherv":
    case "allgatherv":
      return (await world[call](data.subarray(0, shares[rank]), { root }))?.data;
    case "alltoallv":
      return (await world.alltoallv(data, { counts: counts[rank] })).data;
    case "alltoallw":
      return (await world.alltoallw(shares.map((_, offset) => column.over(data, { offset })))).data;
    default:
      return world[call](data, { root, counts: shares });
  }
}

const hex = (array) =>
  array ? Buffer.from(array.buffer, array.byteOffset, array.byteLength).toString("hex") : "";

await run(async (world) => {
  const folder = process.argv[2];
  const results = [];
  for (const one of JSON.parse(readFileSync(`${folder}/cases.json`, "utf8"))) {
    results.push([await runCase(world, one)].flat().map(hex).join(""));
  }
  writeFileSync(`${folder}/ours-${world.rank}.json`, JSON.stringify(results));
});
