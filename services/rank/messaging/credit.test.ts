import fc from "fast-check";
import { readSettings } from "../../../lib/settings";
import { runWorld } from "../../../test/support/world";
import { channelOf } from "../api/communicators/state";
import { Frame, FrameKind } from "../ports/frames";
import { Account, Budget } from "./credit";
import { SendQueue } from "./send-queue";
import { creditCost } from "./wire";

const MIB = 2 ** 20;

const turns = async (count) => {
  for (let turn = 0; turn < count; turn++) await new Promise((resolve) => setImmediate(resolve));
};

/** So that a slow machine does not make a sender give up waiting for its message to leave. */
const lingerForEver = (world) => (channelOf(world).endpoint.clock.after = () => () => undefined);

test("whatever peers ask, send and repay, their credit and their messages never exceed the budget", () => {
  const step = fc.record({ peer: fc.nat(3), deed: fc.nat(2), bytes: fc.integer({ min: 1, max: 3000 }) });
  let lent = 0;
  const property = fc.property(fc.array(step, { minLength: 50, maxLength: 300 }), (steps) => {
    const reclaims = [];
    const transmit = (peer, { kind, byteLength }) => {
      if (kind === FrameKind.Credit) peers[peer].credit += byteLength;
      else reclaims.push({ peer, byteLength });
    };
    const budget = new Budget({ transmit }, 16_000, 4);
    const peers = [0, 1, 2, 3].map((peer) => ({
      account: new Account(budget, peer),
      credit: 2000,
      held: [],
    }));
    for (const { peer, deed, bytes } of steps) {
      const one = peers[peer];
      if (deed === 0 && one.held.length > 0) one.account.release(one.held.shift());
      else if (bytes > one.credit) budget.onRequest(one.account, bytes - one.credit);
      else {
        one.credit -= bytes;
        one.held.push(bytes);
        one.account.hold(bytes);
      }
      for (const { peer: debtor, byteLength } of reclaims.splice(0)) {
        const repaid = Math.min(byteLength, peers[debtor].credit);
        peers[debtor].credit -= repaid;
        budget.onRepayment(peers[debtor].account, repaid);
      }
      const outstanding = peers.flatMap(({ credit, held }) => [credit, ...held]).reduce((a, b) => a + b);
      if (outstanding > 8000) lent++;
      if (outstanding > 16_000) throw new Error(`${outstanding} bytes are outstanding`);
    }
  });
  fc.assert(property, { seed: 1, numRuns: 200 });
  expect(lent).toBeGreaterThan(1000);
});

test("on 32 ranks, sends above the even share to a rank that receives have left when they return", async () => {
  await runWorld({ size: 32 }, async (world) => {
    if (world.rank === 1) for (let count = 0; count < 3; count++) await world.recv();
    if (world.rank !== 0) return;
    lingerForEver(world);
    for (let count = 0; count < 3; count++) {
      await world.send(new Uint8Array(MIB), { dest: 1 });
      expect(channelOf(world).sendQueueTo(1).unfinished()).toEqual([]);
    }
  });
});

test("a small bsend has left when it returns", async () => {
  await runWorld({ size: 2 }, async (world) => {
    if (world.rank === 1) return world.recv();
    lingerForEver(world);
    await world.bsend(1, { dest: 1 });
    expect(channelOf(world).sendQueueTo(1).unfinished()).toEqual([]);
  });
});

test("a sender that once waited in vain waits again, once its queue has emptied", () => {
  const [departures, timers, returned] = [[], [], []];
  const wire = {
    settings: readSettings({}),
    bufferedBytes: 0,
    clock: { after: (_, giveUp) => (timers.push(giveUp), () => undefined) },
    transmit: (_peer, _frame, departure) => departures.push(departure),
  };
  const queue = new SendQueue(wire, 1, MIB, false);
  const bsend = (name) =>
    queue.send(new Frame(FrameKind.Eager), new Uint8Array(0), "buffered", {
      resolve: () => returned.push(name),
    });
  bsend("in vain");
  timers[0]();
  bsend("at once");
  for (const departure of departures.splice(0)) departure.departed();
  bsend("waits");
  expect(returned).toEqual(["in vain", "at once"]);
  departures[0].departed();
  expect(returned).toContain("waits");
});

test.each([1, 2, 3])(
  "when every rank floods one, it holds no more than its budget (seed %i)",
  async (seed) => {
    const settings = { receiveBudgetBytes: 200_000, sendBufferBytes: 50_000 };
    await runWorld({ size: 8, seed, settings }, async (world) => {
      if (world.rank > 0) {
        for (let index = 0; index < 100; index++)
          await world.send(new Int32Array(1000).fill(index), { dest: 0 });
        return;
      }
      const { matcher } = channelOf(world).mailbox;
      const heldBytes = () =>
        matcher.unreceived().reduce((sum, { envelope }) => sum + creditCost(envelope), 0);
      await turns(300);
      expect(heldBytes()).toBeGreaterThan(100_000);
      // The last sender first, so that the others' messages stay where they are.
      for (let source = 7; source > 0; source--) {
        for (let index = 0; index < 100; index++) {
          expect(heldBytes()).toBeLessThanOrEqual(200_000);
          expect((await world.recv({ source })).data[999]).toBe(index);
        }
      }
    });
  },
);

test("credit that one peer has borrowed and left unused goes to the next that needs it", async () => {
  const eager = [0, 0, 0, 0, 0, 0, 0, 0];
  const onFrame = (from, _to, { kind, signature }) => kind === FrameKind.Eager && !signature && eager[from]++;
  // Each message is four times a peer's even share, and a quarter of the pool.
  await runWorld({ size: 16, onFrame, settings: { receiveBudgetBytes: 800_000 } }, async (world) => {
    for (let sender = 1; sender < 8; sender++) {
      if (world.rank === sender) await world.send(new Uint8Array(100_000), { dest: 0 });
      if (world.rank === 0) await world.probe().then(() => world.recv());
      await world.barrier();
    }
  });
  expect(eager.slice(1)).toEqual([1, 1, 1, 1, 1, 1, 1]);
});

test("messages that a freed communicator leaves unreceived give their credit back, with one warning", async () => {
  const warnings = [];
  const settings = { receiveBudgetBytes: 100_000, sendBufferBytes: 100_000 };
  await runWorld({ size: 2, settings, onWarning: (message) => warnings.push(message) }, async (world) => {
    for (let round = 0; round < 100; round++) {
      const team = await world.dup();
      if (world.rank === 0) await team.send(new Uint8Array(10_000), { dest: 1 });
      await world.barrier();
      team.free();
    }
  });
  expect(warnings).toEqual([expect.stringMatching(/^messages were never received: .* and 97 more$/)]);
});
