// What every store must do. Two holds on each window stand for two shards: one has the even ranks, and one the odd.
import { describeWithRedis, startRedis } from "../../../test/support/redis";
import { ALL_TARGETS, type SyncStore } from "../core/store";
import { MemoryStore } from "./memory";
import { RedisStore } from "./redis/store";

function storeContract(stores: () => SyncStore[]) {
  let windowCount = 0;
  let spareTickets = 0;
  let holds, names, granted;
  const open = (key, size) =>
    stores().map((store) =>
      store.open(key, size, (error) => {
        throw error;
      }),
    );
  const arrival = (rank, epoch, fields = {}) => ({
    rank,
    epoch,
    flags: 0,
    targets: [],
    counts: [],
    ...fields,
  });

  beforeEach(async () => {
    holds = open(`job/${++windowCount}`, 3);
    granted = [];
    names = await Promise.all([0, 1, 0].map((shard) => holds[shard].join()));
  });
  afterEach(() => Promise.all(holds.map((hold) => hold.close())));

  /** Resolves once the holds have exchanged all that they have to say. A lock on a spare target takes one step. */
  async function settle() {
    for (const hold of [...holds, ...holds, ...holds]) {
      const request = { origin: 99, ticket: ++spareTickets, target: 100 + holds.indexOf(hold), shared: true };
      await hold.acquire(request);
      await hold.release(request);
    }
  }

  async function ask(origin, target, kind) {
    const request = { origin, ticket: 1, target, shared: kind === "shared" };
    const hold = holds[(target === ALL_TARGETS ? origin : target) % 2];
    const acquired = hold.acquire(request).then((wasAbandoned) => granted.push(origin) && wasAbandoned);
    await settle();
    return { acquired, release: (abandoned?) => hold.release(request, abandoned).then(settle) };
  }

  test("shards that share it get one name", () => {
    expect(names[0]).toBe(names[1]);
  });

  test("a fence ends with the last arrival, and gives the sums of that epoch alone", async () => {
    for (let epoch = 0; epoch < 3; epoch++) {
      const early = [
        holds[0].arrive(arrival(0, epoch, { targets: [1, 2], counts: [5, 2 ** 40] })),
        holds[1].arrive(arrival(1, epoch, { flags: epoch === 1 ? 6 : 0 })),
      ];
      expect(await Promise.race([...early, settle()])).toBeUndefined();
      const last = holds[0].arrive(arrival(2, epoch, { targets: [1], counts: [epoch] }));
      for (const { counts, flags } of await Promise.all([...early, last]))
        expect([[...counts], [...flags]]).toEqual([[0, 5 + epoch, 2 ** 40], epoch === 1 ? [0, 6, 0] : []]);
      expect((await early[1]).lastRank).toBe(2);
    }
  });

  test("locks are first come, first served: a shared request waits behind a queued exclusive one", async () => {
    const locks = [];
    for (const [origin, kind] of ["shared", "shared", "exclusive", "shared", "shared", "exclusive"].entries())
      locks.push(await ask(origin, 0, kind));
    const after = [
      [0, 1],
      [0, 1, 2],
      [0, 1, 2, 3, 4],
      [0, 1, 2, 3, 4],
      [0, 1, 2, 3, 4, 5],
    ];
    for (const [origin, expected] of after.entries()) {
      await locks[origin].release();
      expect(granted.toSorted()).toEqual(expected);
    }
  });

  test("a release wakes a waiter on another shard by itself", async () => {
    await ask(0, 0, "exclusive");
    const all = await ask(1, ALL_TARGETS, "shared");
    const next = await ask(2, 0, "exclusive");
    void holds[0].release({ origin: 0, ticket: 1, target: 0, shared: false });
    await all.acquired;
    void holds[1].release({ origin: 1, ticket: 1, target: ALL_TARGETS, shared: true });
    await next.acquired;
    expect(granted).toEqual([0, 1, 2]);
  });

  test("of the locks that follow an abandoned one on different shards, just one is told", async () => {
    const dead = await ask(2, ALL_TARGETS, "shared");
    const heirs = [await ask(0, 0, "exclusive"), await ask(1, 1, "exclusive")];
    await dead.release(true);
    expect((await Promise.all(heirs.map(({ acquired }) => acquired))).sort()).toEqual([false, true]);
  });

  test("targets have queues of their own, also those whose numbers begin alike", async () => {
    for (const [origin, target] of [1, 10, 2].entries()) await ask(origin, target, "exclusive");
    expect(granted).toEqual([0, 1, 2]);
  });

  test("a lock on all targets joins every queue at once", async () => {
    const first = await ask(0, 2, "exclusive");
    const all = await ask(1, ALL_TARGETS, "shared");
    await ask(2, 0, "exclusive");
    await ask(3, 1, "shared");
    expect(granted).toEqual([0, 3]);
    await first.release();
    expect(granted).toEqual([0, 3, 1]);
    await all.release();
    expect(granted).toEqual([0, 3, 1, 2]);
  });

  test("a withdrawn request lets those behind it through", async () => {
    await ask(0, 0, "shared");
    const withdrawn = await ask(1, 0, "exclusive");
    await ask(2, 0, "shared");
    expect(granted).toEqual([0]);
    await withdrawn.release();
    await withdrawn.acquired;
    expect(granted).toContain(2);
  });

  test("windows do not see each other, and a window's state goes with its last hold", async () => {
    await ask(1, 0, "exclusive");
    for (const ticket of [1, 2]) {
      const others = open("other/1", 2);
      await Promise.all(others.map((hold) => hold.join()));
      await others[0].acquire({ origin: 0, ticket, target: 0, shared: false });
      const outcomes = await Promise.all(others.map((hold, rank) => hold.arrive(arrival(rank, 0))));
      expect(outcomes[1].counts).toEqual([0, 0]);
      await Promise.all(others.map((hold) => hold.close()));
    }
  });
}

describe("the memory store", () => {
  const store = new MemoryStore();
  storeContract(() => [store, store]);
});

describeWithRedis("the Redis store", () => {
  let redis, stores;
  beforeAll(async () => {
    redis = await startRedis();
    const times = { redisTimeoutSeconds: 900, redisExpirySeconds: 900 };
    stores = await Promise.all([0, 1].map(() => RedisStore.connect(redis.url, times, 60)));
  });
  afterAll(async () => {
    await Promise.all(stores.map((store) => store.close()));
    await redis.stop();
  });
  storeContract(() => stores);
});
