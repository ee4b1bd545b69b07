// The ranks of the section on files: a 2 × 2 grid and 256 MiB of float64. Arguments: FOLDER, and then CALL:LAYOUT
// for each case. peers/files.py is the same program.
import { rmSync } from "node:fs";
import { join } from "node:path";
import { datatype, readArray, run, writeArray } from "rankwire";

const SHAPES: Readonly<Record<string, [number, number]>> = { square: [4096, 8192], narrow: [2 ** 22, 8] };
const REPETITIONS = 3;

await run(async (world) => {
  const [folder, ...cases] = process.argv.slice(2);
  const path = join(folder!, "rankwire.npy");
  for (const name of cases) {
    const [call, layout] = name.split(":") as [string, string];
    const shape = SHAPES[layout]!;
    const subshape = shape.map((length) => length / 2);
    const start = [(world.rank >> 1) * subshape[0]!, (world.rank & 1) * subshape[1]!];
    const block = new Float64Array(subshape[0]! * subshape[1]!).fill(world.rank);
    const write = (): Promise<void> => writeArray(world, path, block, { shape, start, subshape });
    const calls: Record<string, () => Promise<unknown>> = {
      async write() {
        const file = await world.openFile(path, { create: true });
        const box = datatype.subarray({ sizes: shape, subsizes: subshape, starts: start });
        await file.view({ type: Float64Array, datatype: box }).writeAtAll(block);
        await file.close();
      },
      array: write,
      replace: write,
      read: () => readArray(world, path, { start, subshape, into: block }),
    };
    const startsAfresh = call === "write" || call === "array";
    if (!startsAfresh) await write();
    const times: number[] = [];
    while (times.length < REPETITIONS) {
      if (startsAfresh && world.rank === 0) rmSync(path, { force: true });
      await world.barrier();
      const began = world.wtime();
      await calls[call]!();
      times.push(await world.allreduce(world.wtime() - began, "max"));
    }
    const seconds = times.sort((a, b) => a - b)[REPETITIONS >> 1]!;
    if (world.rank === 0) console.log(JSON.stringify({ case: name, microseconds: seconds * 1e6 }));
  }
  if (world.rank === 0) rmSync(path);
});
