// A job that fights over locks and passes fences while something happens to its Redis. All ranks run in this
// thread, so the referee sees who holds what at every moment.
import { setImmediate as nextTurn } from "node:timers/promises";
import { seededRandom } from "../../lib/random";
import { runWorld } from "./world";

const SIZE = 4;
const [EXCLUSIVE_TURNS, FENCES] = [0, 1];

/**
 * Runs rounds until `harm` has ended, and one more. `harm` gets a function that waits for that many more calls to
 * complete, so it can strike in the midst of them, and can prove that the job goes on.
 */
export async function contend(
  shards,
  seed: number,
  harm: (calls: (count) => Promise<void>) => Promise<void>,
) {
  const holders = new Set<{ target: number | undefined; shared: boolean }>();
  const turns = new Array(SIZE).fill(0);
  const arrivals = [];
  let watchers = [];
  const completed = () => (watchers = watchers.filter((watcher) => --watcher.count > 0 || watcher.resolve()));
  const calls = (count) => new Promise<void>((resolve) => watchers.push({ count, resolve }));
  let isOver = false;

  async function section(win, random) {
    const target = random() < 0.3 ? undefined : Math.floor(random() * 2);
    const lock = { target, shared: target === undefined || random() < 0.2 };
    await (target === undefined ? win.lockAll() : win.lock(target, { shared: lock.shared }));
    const overlaps = (other) => other.target === target || other.target === undefined || target === undefined;
    expect([...holders].filter((other) => overlaps(other) && !(other.shared && lock.shared))).toEqual([]);
    holders.add(lock);
    completed();
    const at = { target: target ?? 0, offset: EXCLUSIVE_TURNS };
    const [turn] = await win.get({ ...at, count: 1 });
    expect(turn).toBe(turns[at.target]);
    await nextTurn();
    if (!lock.shared) await win.put(Int32Array.of(++turns[target]), at);
    holders.delete(lock);
    await (target === undefined ? win.unlockAll() : win.unlock(target));
  }

  const job = runWorld({ size: SIZE, shards }, async (world) => {
    const random = seededRandom(seed * SIZE + world.rank);
    const win = await world.createWindow(new Int32Array(2));
    let epoch = 0;
    const fence = async () => {
      arrivals[epoch] = (arrivals[epoch] ?? 0) + 1;
      await win.fence();
      expect(arrivals[epoch++]).toBe(SIZE);
      completed();
    };
    for (let round = 1, isLast = false; !isLast; round++) {
      isLast = (await world.allreduce(Number(isOver), "min")) === 1;
      for (let count = 0; count < 3; count++) await section(win, random);
      await fence();
      await win.accumulate(Int32Array.of(1), "sum", { target: (world.rank + round) % SIZE, offset: FENCES });
      await fence();
      expect(win.local[FENCES]).toBe(round);
    }
    await win.free();
  });
  const harming = calls(1).then(() => harm(calls));
  await Promise.all([job, harming.finally(() => (isOver = true))]);
}
