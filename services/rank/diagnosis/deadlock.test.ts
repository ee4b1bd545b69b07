import { diagnoseStandstill } from "../../../job/standstill";
import { causeOf, outcomeOf, runWatched } from "../../../test/support/watched-world";
import { startWorld } from "../../../test/support/world";

const LARGE = new Uint8Array(2 ** 21);
const lineOfCaller = () => Number(/:(\d+):\d+\)?$/.exec(new Error().stack.split("\n")[2])[1]);
const deadlockOf = async (size, program) => causeOf(await runWatched({ size }, program));

describe("a deadlock", () => {
  test("of receives shows the cycle with each rank's call, peer, tag, file and line", async () => {
    const line = lineOfCaller() + 2;
    const cause = await deadlockOf(3, async (world) => {
      await world.recv({ source: (world.rank + 1) % 3, tag: 7 });
    });
    const site = `services/rank/diagnosis/deadlock.test.ts:${line}`;
    expect(cause.split("\n")).toEqual([
      "MPI_ERR_PENDING: deadlock: ranks 0-2 can never go on, and no message is on its way",
      "  cycle: rank 0 → rank 1 → rank 2 → rank 0",
      `  rank 0: recv(source 1, tag 7) on world, at ${site}, waits for rank 1`,
      `  rank 1: recv(source 2, tag 7) on world, at ${site}, waits for rank 2`,
      `  rank 2: recv(source 0, tag 7) on world, at ${site}, waits for rank 0`,
    ]);
  });

  test.each([
    ["synchronous sends", (world, peer) => world.ssend(1, { dest: peer }), /ssend\(dest 1, tag 0\)/],
    ["large sends", (world, peer) => world.send(LARGE, { dest: peer }), /send\(dest 1, tag 0\)/],
    [
      "persistent sends",
      (world, dest) => world.ssendInit(1, { dest }).start(),
      /start ssend\(dest 1, tag 0\)/,
    ],
    [
      "persistent receives",
      (world, source) => world.recvInit({ source }).start(),
      /start recv\(source 1, tag any\)/,
    ],
    ["wildcard receives", (world) => world.recv(), /recv\(source any, tag any\)/],
    ["probes", (world, peer) => world.probe({ source: peer }), /probe\(source 1, tag any\)/],
    [
      "sendrecv with the wrong tag",
      (world, peer) => world.sendrecv(1, { dest: peer, source: peer, sendTag: 1, recvTag: 2 }),
      /sendrecv\(source 1, tag 2\)/,
    ],
    ["waitany", (world, peer) => world.waitany([world.recv({ source: peer })]), /waitany.*recv\(source 1/],
    ["agree against a receive", (world) => (world.rank ? world.recv() : world.agree(true)), /agree\(\)/],
    [
      "createGroup against a receive",
      (world) => (world.rank ? world.recv() : world.createGroup(world.group)),
      /createGroup\(/,
    ],
  ])("of %s is found", async (_, call, shown) => {
    const cause = await deadlockOf(2, (world) => call(world, 1 - world.rank));
    expect(cause).toMatch(/deadlock: ranks 0, 1 /);
    expect(cause).toMatch(shown);
  });

  test("of many thousands of calls is found, and they are counted", async () => {
    const cause = await deadlockOf(2, (world) =>
      Promise.all(Array.from({ length: 12_000 }, () => world.recv())),
    );
    expect(cause).toMatch(/deadlock: [^]*11997 more calls are unfinished/);
  });

  test("of a rank with itself is found", async () => {
    expect(await deadlockOf(1, (world) => world.ssend(1, { dest: 0 }))).toMatch("cycle: rank 0 → rank 0");
  });

  test("of collectives in opposite orders on two communicators is found", async () => {
    const cause = await deadlockOf(2, async (world) => {
      const order = [world, await world.dup()];
      for (const team of world.rank ? order : order.reverse()) await team.barrier();
    });
    expect(cause).toMatch(
      /rank 0: barrier\(\), collective 0 of world.dup0.*\n.*rank 1: barrier\(\), collective 1 of world,/,
    );
  });

  test("ranks 2 and 5 of 8 never reach a barrier: both are named, with what each is doing", async () => {
    const cause = await deadlockOf(8, async (world) => {
      if (world.rank === 2) await world.recv({ source: 0, tag: 4 });
      if (world.rank === 5) await world.ssend("x", { dest: 6 });
      await world.barrier();
    });
    expect(cause).toMatch(/ranks 0, 1, 3, 4, 6, 7: barrier\(\).*waits for ranks 2, 5\n/);
    expect(cause).toMatch(/rank 2: recv\(source 0, tag 4\)/);
    expect(cause).toMatch(/rank 5: ssend\(dest 6, tag 0\)/);
  });

  test("of a large ring is one line for all ranks", async () => {
    const cause = await deadlockOf(40, async (world) => {
      await world.recv({ source: (world.rank + 1) % 40 });
    });
    expect(cause.split("\n")).toHaveLength(3);
    expect(cause).toMatch("ranks 0-39: recv(source rank+1, tag any)");
  });

  test("among some ranks is found while another goes on", async () => {
    const cause = await deadlockOf(3, (world, { sleep }) =>
      world.rank === 2 ? sleep(2, Infinity) : world.recv({ source: 1 - world.rank }),
    );
    expect(cause).toMatch(/deadlock: ranks 0, 1 [^]*rank 2: in no call, waits on a timer/);
  });

  test("is reported with a rank that joins it a few rounds later", async () => {
    const cause = await deadlockOf(3, async (world, { sleep }) => {
      if (world.rank === 2) await sleep(2, 4);
      await world.recv({ source: world.rank === 0 ? 1 : 0 });
    });
    expect(cause).toMatch("deadlock: ranks 0-2 ");
  });

  test("names a rank that finalized while another waits for its message", async () => {
    const cause = await deadlockOf(2, (world) => world.rank === 0 && world.recv({ source: 1 }));
    expect(cause).toMatch("cause: rank 1 finalized too early");
  });

  test("rank 0 holds a lock and waits in a barrier, rank 1 waits for the lock: the cycle is shown", async () => {
    const cause = await deadlockOf(3, async (world) => {
      const window = await world.allocateWindow(Int32Array, 1);
      if (world.rank === 0) await window.lock(2);
      await world.barrier();
      if (world.rank === 1) await window.lock(2);
      await world.barrier();
    });
    expect(cause).toMatch("cycle: rank 0 → rank 1 → rank 0");
    expect(cause).toMatch(/rank 0: barrier\(\).*holds the exclusive lock on target 2 of world.window0/);
    expect(cause).toMatch(/rank 1: lock\(target 2\) on world.window0, at .*waits for rank 0/);
  });

  test.each([
    [
      "two locks in opposite orders",
      async (world, window) => {
        await window.lock(world.rank);
        await world.barrier();
        await window.lock(1 - world.rank);
      },
    ],
    ["a fence against a barrier", (world, window) => (world.rank ? window.fence() : world.barrier())],
    [
      "a wait for an origin that never starts",
      async (world, window) => {
        if (world.rank === 1) return world.barrier();
        await window.post([1]);
        await window.wait();
      },
    ],
  ])("of %s is found", async (_, program) => {
    const cause = await deadlockOf(2, async (world) =>
      program(world, await world.allocateWindow(Int32Array, 1)),
    );
    expect(cause).toMatch("cycle: rank 0 → rank 1 → rank 0");
  });

  test("behind a fence that resolved at once names that fence", async () => {
    const cause = await deadlockOf(2, async (world) => {
      const window = await world.allocateWindow(Int32Array, 1, { noLocks: true });
      if (world.rank === 1) return world.barrier();
      await window.fence({ noPrecede: true });
      await window.get({ target: 1 });
    });
    expect(cause).toMatch("cycle: rank 0 → rank 1 → rank 0");
    expect(cause).toMatch(
      /rank 0: get\(target 1\).*deadlock.test.ts:\d+; fence\(\), fence 0 of .*waits for rank 1/,
    );
  });

  test("is not claimed of a rank whose only call is a fence in the background", async () => {
    const ending = await runWatched({ size: 2 }, async (world, { rounds }) => {
      await using window = await world.allocateWindow(Int32Array, 1, { noLocks: true });
      if (world.rank === 1) await world.recv({ source: 0 });
      await window.fence({ noPrecede: true });
      if (world.rank === 0) await rounds(20).then(() => world.send(1, { dest: 1 }));
    });
    expect(ending.failures).toEqual([undefined, undefined]);
  });

  test("of a shared lock behind a queued exclusive one is found", async () => {
    const cause = await deadlockOf(3, async (world, { sleep }) => {
      const window = await world.allocateWindow(Int32Array, 1);
      if (world.rank === 0) await window.lock(0, { shared: true });
      await world.barrier();
      if (world.rank === 0) return world.recv({ source: 2 });
      if (world.rank === 2) await sleep(2, 10);
      await window.lock(0, { shared: world.rank === 2 });
    });
    expect(cause).toMatch("cycle: rank 0 → rank 2 → rank 1 → rank 0");
  });

  test("is only warned of with tolerateDeadlock", async () => {
    const settings = { tolerateDeadlock: true, waitWarningSeconds: 0.05 };
    const ending = await runWatched({ size: 2, settings }, async (world, { rounds }) => {
      void rounds(30).then(() => world.send(0, { dest: 1 - world.rank }));
      await world.recv();
    });
    expect(causeOf(ending)).toBeUndefined();
    expect(ending.warnings[0]).toMatch(/^ranks 0, 1 have waited/);
  });

  test("is explained in the same words for ranks that nobody polls", async () => {
    const sessions = await startWorld({ size: 2 });
    for (const { world } of sessions) void outcomeOf(world.recv({ source: 1 - world.rank }));
    expect((await diagnoseStandstill(sessions)).detail).toMatch("cycle: rank 0 → rank 1 → rank 0");
  });
});

describe("a report lists the messages that were not received", () => {
  const data = new Float64Array(4);

  test.each([
    ["tag", { source: 1, tag: 2 }, "world"],
    ["source", { source: 2, tag: 1 }, "world"],
    ["communicator", { source: 1, tag: 1 }, "world.dup0"],
  ])("and says when only the %s differs", async (difference, wanted, scope) => {
    const cause = await deadlockOf(3, async (world) => {
      const team = scope === "world" ? world : await world.dup();
      if (world.rank === 1) await team.send(data, { dest: 0, tag: 1 });
      await (world.rank === 0 ? world.recv(wanted) : world.recv({ source: 0 }));
    });
    expect(cause).toContain(
      `\n  rank 0: has not received Float64Array(4) from source 1 with tag 1 on ${scope} (only the ${difference} differs)`,
    );
  });

  test("near misses first, however many others came before", async () => {
    const cause = await deadlockOf(3, async (world) => {
      if (world.rank === 2) for (let tag = 10; tag < 20; tag++) await world.send("x", { dest: 0, tag });
      await world.barrier();
      if (world.rank === 1) await world.send(data, { dest: 0, tag: 1 });
      if (world.rank === 0) await world.probe({ source: 1, tag: 2 });
    });
    expect(cause).toMatch(
      /not received Float64Array.*differs\), a plain value from source 2 with tag 10 on world, .*, and 8 more$/,
    );
  });

  test("also of a finalized rank, which shows a wrong destination", async () => {
    const cause = await deadlockOf(3, async (world) => {
      if (world.rank === 1) await world.send(data, { dest: 2 });
      if (world.rank === 0) await world.recv({ source: 1 });
    });
    expect(cause).toMatch(
      /ranks 1, 2: has finalized\n {2}rank 2: has not received Float64Array\(4\) from source 1 with tag 0 on world$/,
    );
  });

  test("in one line for a whole ring", async () => {
    const cause = await deadlockOf(20, (world) =>
      world.sendrecv(data, {
        dest: (world.rank + 1) % 20,
        source: (world.rank + 19) % 20,
        sendTag: 1,
        recvTag: 2,
      }),
    );
    expect(cause).toMatch(
      /ranks 0-19: sendrecv\(source rank-1, tag 2\).*\n {2}ranks 0-19: .* from source rank-1 with tag 1 /,
    );
  });
});

describe("no verdict falls on", () => {
  const survives = async (options, program) => {
    const ending = await runWatched({ size: 2, ...options }, program);
    expect(causeOf(ending)).toBeUndefined();
    return ending;
  };

  test("ranks that wait for one with a timer", () =>
    survives({ size: 4 }, async (world, { sleep }) => {
      if (world.rank === 3) await sleep(3, 15);
      await world.barrier();
    }));

  test("a cycle that a timer breaks", () =>
    survives({}, async (world, { sleep }) => {
      if (world.rank === 0) void sleep(0, 15).then(() => world.send(0, { dest: 1 }));
      await world.recv();
      if (world.rank === 1) await world.send(0, { dest: 0 });
    }));

  test("a rank that has posted a receive, and awaits something unseen", () =>
    survives({}, async (world, { rounds }) => {
      const reply = world.recv();
      await (world.rank === 0 ? rounds(15) : reply);
      await world.send(0, { dest: 1 - world.rank });
      await reply;
    }));

  test("a cycle that a signal breaks", () =>
    survives({}, async (world, { rounds }) => {
      const controller = new AbortController();
      void rounds(15).then(() => controller.abort());
      await outcomeOf(world.recv(world.rank === 0 ? { signal: controller.signal } : {}));
      if (world.rank === 0) await world.send(0, { dest: 1 });
    }));

  test("a cycle that a third rank's signal revokes", async () => {
    const { results } = await survives({ size: 3 }, (world, { rounds }) => {
      if (world.rank < 2) return outcomeOf(world.recv({ source: 1 - world.rank }));
      const controller = new AbortController();
      void rounds(15).then(() => controller.abort());
      return outcomeOf(world.barrier({ signal: controller.signal }));
    });
    expect(results).toEqual(["MPI_ERR_REVOKED", "MPI_ERR_REVOKED", "AbortError"]);
  });

  test("ranks with a message in flight", () => {
    const detour = (transport, _rank, { rounds }) => ({
      ...transport,
      send(peer, frame, departure) {
        const copy = Object.assign(frame.clone(), { bytes: frame.bytes?.slice() });
        void rounds(10).then(() => transport.send(peer, copy));
        setImmediate(() => departure?.departed());
      },
    });
    return survives({ detour }, async (world) => {
      if (world.rank === 0) await world.send(0, { dest: 1 });
      await world.recv();
      if (world.rank === 1) await world.send(0, { dest: 0 });
    });
  });

  test("a rank that waits for a lock whose holder sleeps", () =>
    survives({}, async (world, { sleep }) => {
      const window = await world.allocateWindow(Int32Array, 1);
      if (world.rank === 0) await window.lock(0);
      await world.barrier();
      await (world.rank === 0 ? sleep(0, 15) : window.lock(0));
      await window.unlock(0);
      await window.free();
    }));
});

test("the reports are the same when rounds come as fast as the event loop turns", async () => {
  const slow = setInterval(() => Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 11));
  const cause = await deadlockOf(8, async (world) => {
    if (world.rank === 2) await world.recv({ source: 0 });
    await world.barrier();
  }).finally(() => clearInterval(slow));
  expect(cause).toMatch(/ranks 0, 1, 3-7: barrier\(\).*waits for rank 2(\n|$)/);
});

describe("a long wait", () => {
  test("gets warnings, ever more rarely, that name the late ranks and not those between", async () => {
    const ending = await runWatched(
      { size: 4, settings: { waitWarningSeconds: 0.1 } },
      async (world, { sleep }) => {
        if (world.rank === 3) await sleep(3, 35);
        else await world.recv({ source: world.rank + 1 });
        if (world.rank > 0) await world.send(0, { dest: world.rank - 1 });
      },
    );
    expect(causeOf(ending)).toBeUndefined();
    expect(ending.warnings).toHaveLength(2);
    expect(ending.warnings[1]).toMatch(
      /^ranks 0-2 have waited 0.2 s; rank 3 is late\n {2}rank 3: in no call, waits on a timer/,
    );
  });

  test("in a loop of tests gets a warning too", async () => {
    const ending = await runWatched(
      { size: 2, settings: { waitWarningSeconds: 0.1 } },
      async (world, { sleep }) => {
        if (world.rank === 1) return sleep(1, 30).then(() => world.send(0, { dest: 0 }));
        const request = world.recv({ source: 1 });
        while (!(await world.test(request)).done);
      },
    );
    expect(causeOf(ending)).toBeUndefined();
    expect(ending.warnings[0]).toMatch(/^rank 0 has waited .*; rank 1 is late/);
  });

  test("one late rank makes others time out: one first cause, the same on all, names the late rank", async () => {
    const cause = await deadlockOf(4, async (world, { sleep, rounds }) => {
      const controller = new AbortController();
      void rounds(15).then(() => controller.abort(new Error("timed out")));
      if (world.rank === 2) await sleep(2, Infinity);
      await world.barrier({ signal: controller.signal });
    });
    expect(cause).toMatch(/timed out\nJust before, rank \d has waited .*; rank 2 is late/);
  });
});

test("a link that is cut while both ends run ends the job, and names both", async () => {
  const detour = (transport, rank) => (rank === 0 ? { ...transport, send: () => undefined } : transport);
  const ending = await runWatched({ size: 2, settings: { leaseSeconds: 0.3 }, detour }, (world) =>
    world.barrier(),
  );
  expect(causeOf(ending)).toMatch(
    "nothing from rank 0 at address-0 has reached rank 1 at address-1 for 0.3 s",
  );
});
