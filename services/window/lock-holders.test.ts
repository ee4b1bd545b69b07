import { ALL_TARGETS } from "./core/store";
import { LockHolders } from "./lock-holders";

const request = (origin, target = 0, shared = false) => ({ origin, ticket: 1, target, shared });

function holding(...requests) {
  const holders = new LockHolders();
  for (const held of requests) {
    holders.asked(held, 0);
    holders.granted(held, 0);
  }
  return holders;
}

test("a request blames the rank that held the lock longest, and not the one that passed it on", () => {
  const holders = holding(request(2));
  holders.asked(request(1), 10);
  holders.asked(request(3), 20);
  holders.released(request(2), 500);
  expect(holders.granted(request(1), 500)).toMatchObject({ rank: 2, untilMs: 500 });
  holders.released(request(1), 510);
  expect(holders.granted(request(3), 510)).toMatchObject({ rank: 2, untilMs: 500 });
});

test.each([
  ["another target", request(1, 5), request(0), undefined],
  ["a shared lock, by a shared request", request(1, 0, true), request(0, 0, true), undefined],
  ["all targets", request(1, ALL_TARGETS, true), request(0), 1],
  ["one target, by a request for all", request(1, 5), request(0, ALL_TARGETS, true), 1],
])("only a holder in the way is blamed: %s", (_, held, asked, rank) => {
  const holders = holding(held);
  holders.asked(asked, 0);
  holders.released(held, 100);
  expect(holders.granted(asked, 100)?.rank).toBe(rank);
});

test("nobody is blamed for a wait that the holders seen here do not explain", () => {
  const holders = new LockHolders();
  for (const origin of [0, 1]) holders.asked(request(origin), 0);
  expect(holders.granted(request(0), 900)).toBeUndefined();
  holders.released(request(0), 910);
  expect(holders.granted(request(1), 910)).toBeUndefined();
});
