// The program of thread-matrix.ts. It runs the matrix on each group of ranks, and prints the number of cases.
import { run } from "rankwire";
import { seededRandom } from "../../lib/random";
import { eligible } from "./collectives";
import { collectivesOn, runMatrix } from "./matrix";

const { layout, groups, seed, share } = JSON.parse(process.argv[2]);

void run(async (world) => {
  let cases = 0;
  for (const group of groups) {
    const key = group.indexOf(world.rank);
    const part = await world.split({ color: key < 0 ? 1 : 0, key });
    if (key >= 0) {
      const random = seededRandom(seed + group.length);
      for (const algorithm of eligible(part, "barrier")) await part.barrier({ algorithm });
      await runMatrix(part, collectivesOn(layout), () => random() < share && ++cases > 0);
    }
    part.free();
  }
  // It is in every group.
  if (world.rank === 0) console.log(cases);
});
