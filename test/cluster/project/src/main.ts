// Counts the words in /texts/RANK.txt, and fails once after its checkpoint, so that a restart has to resume.
import { rmSync } from "node:fs";
import { run } from "rankwire";
import { shout } from "shout";
import { countWords } from "./words";

const folder = process.argv[2]!;

await run(async (world) => {
  const window = await world.createWindow(new Int32Array(1));
  const state = await window.restore(folder).catch((error) => {
    if (error.code !== "MPI_ERR_NO_SUCH_FILE") throw error;
  });
  if (state === undefined) {
    window.local[0] = countWords(`/texts/${world.rank}.txt`);
    await window.save(folder, { state: "counted" });
    if (world.rank === 1) throw new Error("the first run fails");
  }
  const words = await world.allreduce(window.local[0]!, "sum");
  await window.free();
  if (world.rank !== 0) return;
  console.log(shout(`${state} ${words} words`));
  rmSync(folder, { recursive: true });
});
