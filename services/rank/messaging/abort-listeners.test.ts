import { getEventListeners } from "node:events";
import { runWorld } from "../../../test/support/world";

test("a signal has one listener however many calls it guards, and none once they have ended", async () => {
  await runWorld({ size: 1 }, async (world) => {
    const controller = new AbortController();
    const { signal } = controller;
    const receives = Array.from({ length: 100 }, (_, tag) => world.recv({ tag, signal }));
    expect(getEventListeners(signal, "abort")).toHaveLength(1);
    await world.send("first", { dest: 0, tag: 0 });
    expect((await receives.shift()).data).toBe("first");
    controller.abort("enough");
    expect(await Promise.allSettled(receives)).toEqual(
      receives.map(() => ({ status: "rejected", reason: "enough" })),
    );
    expect(getEventListeners(signal, "abort")).toEqual([]);
  });
});
