import { MemoryStore } from "./stores/memory";
import { WindowObserver } from "./tracing";

test("a store that is watched still tells the next holder that a lock was abandoned", async () => {
  const sync = new WindowObserver({} as never).store(new MemoryStore()).open("job/2", 2, () => undefined);
  const [dead, heir] = [0, 1].map((origin) => ({ origin, ticket: 1, target: 0, shared: false }));
  expect(await sync.acquire(dead)).toBe(false);
  await sync.release(dead, true);
  expect(await sync.acquire(heir)).toBe(true);
});
