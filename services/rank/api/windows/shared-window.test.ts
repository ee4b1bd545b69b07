import { program, rankwire, scratchFolder } from "../../../../test/support/launch";
import { runWorld } from "../../../../test/support/world";

test("the threads of each process read and write each other's parts, and a lock guards a counter", async () => {
  const cwd = scratchFolder({
    "main.mjs": program(`
      const threads = await world.splitByProcess();
      const window = await threads.allocateSharedWindow(Int32Array, threads.rank + 1);
      window.parts[(threads.rank + 1) % threads.size].fill(10 * world.rank);
      await window.lockAll({ noCheck: true });
      window.sync();
      await threads.barrier();
      window.sync();
      const seen = window.array.join();
      await window.unlockAll();
      await window.fence();
      for (let round = 0; round < 20; round++)
        await window.withLock(0, async () => {
          const before = window.array[0];
          await new Promise(setImmediate);
          window.array[0] = before + 1;
        });
      await window.fence();
      console.log(world.rank, window.local.length, seen, window.array[0]);
      await window.free();`),
  });
  const { lines, stderr } = await rankwire(["run", "-n", "4", "--ranks-per-process", "3", "main.mjs"], {
    cwd,
  });
  expect({ lines, stderr }).toEqual({
    lines: ["0 1 20,0,0,10,10,10 80", "1 2 20,0,0,10,10,10 80", "2 3 20,0,0,10,10,10 80", "3 1 30 50"],
    stderr: "",
  });
});

test("a refusal reaches all ranks, and leaves the communicator usable", async () => {
  await runWorld({ size: 3, ranksPerProcess: 2 }, async (world) => {
    await expect(world.allocateSharedWindow(Int8Array, 1)).rejects.toThrow(
      /^MPI_ERR_RMA_SHARED: ranks 0 and 2/,
    );
    const threads = await world.splitByProcess();
    if (threads.size === 1) return;
    await expect(threads.allocateSharedWindow(Int8Array, -threads.rank)).rejects.toThrow(
      /^MPI_ERR_SIZE.*rank 1/,
    );
    await expect(threads.allocateSharedWindow([Int8Array, Int16Array][threads.rank], 1)).rejects.toThrow(
      /^MPI_ERR_NOT_SAME/,
    );
    const window = await threads.allocateSharedWindow(BigInt64Array, 0);
    await window.withLock(0, () => expect(window.fence()).rejects.toThrow(/^MPI_ERR_RMA_SYNC/));
    await window.free();
    await expect(window.fence()).rejects.toThrow(/^MPI_ERR_WIN/);
  });
});
