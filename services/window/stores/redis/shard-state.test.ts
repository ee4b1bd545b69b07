// Three shards, under a Redis that is as bad as can be: it loses records and its counter, and delivers late.
import { seededRandom } from "../../../../lib/random";
import { byDepth } from "../../../../test/support/depth";
import { ALL_TARGETS } from "../../core/store";
import { ShardState } from "./shard-state";

const [SHARDS, SIZE, ROUNDS] = [3, 5, 4];

function conflict(a, b) {
  const overlap = a.target === b.target || a.target === ALL_TARGETS || b.target === ALL_TARGETS;
  return overlap && !(a.shared && b.shared);
}

/** Without `isLossy`, a record gets to the others only if it says that it is news, and no shard writes unasked. */
async function runJob(seed, isLossy) {
  const random = seededRandom(seed);
  const below = (limit) => Math.floor(random() * limit);
  /** What may happen next, in any order. */
  const events = [];
  const later = () => new Promise((resolve) => events.push(resolve));
  const faults = [];
  let counter = 0;

  const shards = Array.from({ length: SHARDS }, (_, name) => {
    let [version, isDue, isWriting] = [0, false, false];
    const versions = [];
    const write = async () => {
      isDue = true;
      if (isWriting) return;
      for (isWriting = true; isDue;) {
        await later();
        isDue = false;
        const draft = state.draft();
        const entry = [name, ++version, JSON.stringify(draft.record)];
        await later();
        if (isLossy && random() < 0.3) counter = below(counter);
        const order = (counter = Math.max(counter, draft.lastOrder) + draft.unordered.length);
        for (const other of shards) {
          const arrives = isLossy ? random() < 0.4 : draft.isNews;
          if (other.state !== state && arrives) void later().then(() => other.read(...entry));
        }
        await later();
        state.stored(draft, order, []);
      }
      isWriting = false;
    };
    const read = (from, newVersion, json) => {
      if (newVersion <= (versions[from] ?? 0)) return;
      versions[from] = newVersion;
      state.read(`${from}`, JSON.parse(json));
    };
    const state = new ShardState(SIZE, () => void write());
    return { state, read, write };
  });
  const shardOf = (rank) => shards[rank % SHARDS].state;

  const holders = new Set();
  const arrivals = new Array(ROUNDS).fill(0);
  let running = SIZE;
  const runRank = async (rank) => {
    for (let epoch = 0, ticket = 0; epoch < ROUNDS; epoch++) {
      for (let sections = below(4); sections > 0; sections--) {
        const target = random() < 0.35 ? ALL_TARGETS : below(SHARDS);
        const request = { origin: rank, ticket: ++ticket, target, shared: target < 0 || random() < 0.2 };
        const shard = shardOf(target < 0 ? rank : target);
        await later();
        const granted = shard.acquire(request).then(() => true);
        if (await Promise.race(random() < 0.1 ? [granted, later()] : [granted])) {
          if ([...holders].some((other) => conflict(other, request))) faults.push("a lock was held twice");
          holders.add(request);
          for (let turns = below(12); turns > 0; turns--) await later();
          holders.delete(request);
        }
        shard.release(request, false);
      }
      arrivals[epoch]++;
      const { counts } = await shardOf(rank).arrive({
        epoch,
        rank,
        flags: 0,
        targets: [1],
        counts: [epoch + rank],
      });
      if (arrivals[epoch] < SIZE || counts[1] !== SIZE * epoch + 10) faults.push("a fence ended wrongly");
    }
    running--;
  };
  for (let rank = 0; rank < SIZE; rank++) shardOf(rank).join();
  for (let rank = 0; rank < SIZE; rank++) void runRank(rank);

  for (let turn = 0; running > 0 && turn < 100_000; turn++) {
    if (isLossy && (events.length === 0 || random() < 0.05)) void shards[below(SHARDS)].write();
    events.splice(below(events.length), 1)[0]?.();
    for (let microtasks = 0; microtasks < 4; microtasks++) await undefined;
  }
  return running > 0 ? [...faults, "ranks hang"] : faults;
}

test.each([
  ["whatever is lost, no lock is held twice, no fence ends early, and writing again mends it", true],
  ["while nothing is lost, no shard waits for a heartbeat", false],
])("%s", async (_, isLossy) => {
  for (let seed = 0; seed < byDepth({ quick: 60, full: 2000 }); seed++)
    expect({ seed, faults: await runJob(seed, isLossy) }).toEqual({ seed, faults: [] });
});
