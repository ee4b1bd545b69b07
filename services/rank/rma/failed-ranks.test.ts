import { outcomeOf, runWatched } from "../../../test/support/watched-world";
import { describeOnBothStores } from "../../../test/support/windows";

const FAILED = "MPI_ERR_PROC_FAILED";

function afterADeath(runOnStore) {
  /** Rank 2 is the one to die. Its part of the window holds 102. */
  const run = async (program) => {
    const options = { size: 3, settings: { faultTolerant: true } };
    const { results, failures, warnings } = await runOnStore(options, async (world, stage) => {
      const window = await world.createWindow(Int32Array.of(100 + world.rank));
      await world.agree(true);
      return program(world, window, stage);
    });
    expect([failures[0], failures[1], ...warnings]).toEqual([undefined, undefined]);
    return results.slice(0, 2);
  };
  const read = async (window, target) => {
    await window.lock(target, { shared: true });
    const [value] = await window.get({ target, count: 1 });
    await window.unlock(target);
    return value;
  };

  test.each([
    ["lock", "lock"],
    ["lock", "lockAll"],
    ["lockAll", "lock"],
  ])("the %s of a dead rank is released, with an error to just the next %s", async (held, wanted) => {
    const results = await run(async (world, window, { kill, sleep }) => {
      const take = (call) => (call === "lock" ? window.lock(1) : window.lockAll());
      if (world.rank === 2) await take(held);
      await world.agree(true);
      if (world.rank === 2) return sleep(2, 3).then(() => kill(2));
      const outcomes = [await outcomeOf(take(wanted))];
      if (outcomes[0] !== "ok") outcomes.push(await outcomeOf(take(wanted)));
      await (wanted === "lock" ? window.unlock(1) : window.unlockAll());
      return outcomes;
    });
    expect(results.flat().sort()).toEqual([FAILED, "ok", "ok"]);
  });

  test("a request that it was only waiting with is dropped without an error", async () => {
    const [outcome] = await run(async (world, window, { kill, sleep }) => {
      if (world.rank === 0) await window.lock(1);
      await world.agree(true);
      if (world.rank === 2) return Promise.race([outcomeOf(window.lock(1)), sleep(2, 3).then(() => kill(2))]);
      await world.agree(true);
      if (world.rank === 1) return undefined;
      await window.unlock(1);
      return outcomeOf(window.lock(1));
    });
    expect(outcome).toBe("ok");
  });

  test("a survivor that frees its part after a failed fence leaves the other parts readable", async () => {
    const [value] = await run(async (world, window, { kill, sleep }) => {
      if (world.rank === 2) return sleep(2, 3).then(() => kill(2));
      await outcomeOf(window.fence());
      if (world.rank === 1) await outcomeOf(window.free());
      await sleep(world.rank, 5);
      await world.agree(true);
      if (world.rank === 0) return read(window, 2).finally(() => outcomeOf(window.free()));
    });
    expect(value).toBe(102);
  });

  test("a fence fails, and survivors can still read every part, the dead rank's too", async () => {
    const results = await run(async (world, window, { kill, sleep }) => {
      await window.fence();
      await world.agree(true);
      if (world.rank === 2) return sleep(2, 3).then(() => kill(2));
      await window.get({ target: 0, count: 1 });
      const fences = [await outcomeOf(window.fence()), await outcomeOf(window.fence())];
      const values = [await read(window, 2), await read(window, 0)];
      await world.agree(true);
      return [...fences, ...values, await outcomeOf(window.free())];
    });
    expect(results).toEqual(new Array(2).fill([FAILED, FAILED, 102, 100, FAILED]));
  });
}

describeOnBothStores("a window after a death", afterADeath, runWatched);
