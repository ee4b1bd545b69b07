import { eventually } from "../../../test/support/launch";
import { describeOnBothStores, failureOf, startShards } from "../../../test/support/windows";
import { runWorld } from "../../../test/support/world";

describeOnBothStores("disposal", (runWorld) => {
  test("waits for no rank, completes its puts, keeps the part open, and leaves `local` alone", async () => {
    const local = Int32Array.of(7);
    await runWorld({ size: 2 }, async (world) => {
      if (world.rank === 0) {
        {
          await using win = await world.createWindow(local);
          await win.fence();
          await win.put(Int32Array.of(3), { target: 1 });
        }
        return world.send("disposed", { dest: 1 });
      }
      const win = await world.createWindow(new Int32Array(1));
      await win.fence();
      await world.recv();
      expect(await win.withLock(0, () => win.fetchAndOp(1, "sum", { target: 0 }))).toBe(7);
      await win.free();
      expect(win.local[0]).toBe(3);
    });
    expect(local[0]).toBe(7);
  });

  test("under a lock it keeps the exception, and fails the rank that waits for that lock", async () => {
    await runWorld({ size: 2 }, async (world) => {
      const body = async () => {
        await using win = await world.allocateWindow(Int32Array, 1);
        if (world.rank === 0) await win.lock(1);
        await world.barrier();
        if (world.rank === 0) throw new Error("first cause");
        await win.lock(1);
      };
      expect(await failureOf(body())).toMatch(
        world.rank === 0
          ? /^first cause$/
          : /^MPI_ERR_REVOKED.*rank 0 disposed of it: it was locked at rank 1/,
      );
    });
  });
});

test("disposal gives the memory back, also after a free", async () => {
  const shards = await startShards(1, { windowMemoryBytes: 100 });
  await runWorld({ size: 2, shards }, async (world) => {
    {
      using win = await world.allocateWindow(Uint8Array, 50);
      await win.fence();
    }
    await eventually(async () => {
      await using win = await world.allocateWindow(Uint8Array, 50).catch(() => undefined);
      await win?.free();
      return win !== undefined;
    });
  }).finally(shards.close);
});
