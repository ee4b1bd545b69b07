import fc from "fast-check";
import { runWorld, TINY } from "../../../test/support/world";
import { FrameKind } from "../ports/frames";

const NO_CREDIT = { ...TINY, receiveBudgetBytes: 0 };
const SETTINGS = [{}, TINY, NO_CREDIT, { ...TINY, receiveBudgetBytes: 4500, sendBufferBytes: 0 }];

/** MPI's rule for one sender: each receive in turn takes the first message left that fits it. */
function serialMatch(tags: number[], wanted: (number | undefined)[]) {
  const left = tags.map((tag, index) => ({ tag, index }));
  return wanted.map((tag) => {
    const at = left.findIndex((message) => tag === undefined || message.tag === tag);
    return at < 0 ? undefined : left.splice(at, 1)[0].index;
  });
}

const message = fc.record({
  tag: fc.nat(3),
  length: fc.constantFrom(1, 3, 8, 40),
  mode: fc.constantFrom("send", "send", "ssend"),
});
const receive = fc.record({
  tag: fc.option(fc.nat(3), { nil: undefined, freq: 3 }),
  anySource: fc.boolean(),
  how: fc.constantFrom("post", "post", "await", "probe", "iprobe", "mprobe", "cancel"),
});

test("matching follows the serial model under any thresholds, credit, delays and way of receiving", async () => {
  const scenario = fc.record({
    messages: fc.array(message, { maxLength: 30, size: "max" }),
    receives: fc.array(receive, { maxLength: 30, size: "max" }),
    settings: fc.constantFrom(...SETTINGS),
    seed: fc.nat(),
    receiver: fc.constantFrom(1, 1, 1, 0),
  });
  const property = fc.asyncProperty(scenario, async ({ messages, receives, settings, seed, receiver }) => {
    const tags = messages.map(({ tag }) => tag);
    const possible = serialMatch(
      tags,
      receives.map(({ tag }) => tag),
    );
    const plan = receives.filter((_, index) => possible[index] !== undefined);
    while (plan.length < messages.length) plan.push({ tag: undefined, anySource: false, how: "post" });
    const expected = serialMatch(
      tags,
      plan.map(({ tag }) => tag),
    );

    const results = await runWorld({ size: 2, seed, settings }, async (world) => {
      const sends = (world.rank === 0 ? messages : []).map(({ tag, length, mode }, index) =>
        world[mode](new Int32Array(length).fill(index), { dest: receiver, tag }),
      );
      const got = [];
      for (const { tag, anySource, how } of world.rank === receiver ? plan : []) {
        const pattern = { tag, source: anySource ? undefined : 0 };
        let status;
        if (how === "probe") status = await world.probe(pattern);
        while (how === "iprobe" && !status) status = await world.iprobe(pattern);
        if (status) expect(status.count).toBe(messages[expected[got.length]].length);
        if (how === "mprobe") got.push((await world.mprobe(pattern)).recv());
        else if (how === "cancel") {
          const controller = new AbortController();
          const attempt = world.recv({ ...pattern, signal: controller.signal });
          await new Promise((resolve) => setImmediate(resolve));
          controller.abort();
          got.push(await attempt.catch(() => world.recv(pattern)));
        } else got.push(how === "post" ? world.recv(pattern) : await world.recv(pattern));
      }
      await Promise.all(sends);
      return (await Promise.all(got)).map(({ data }) => [...data]);
    });
    expect(results[receiver]).toEqual(expected.map((index) => Array(messages[index].length).fill(index)));
  });
  await fc.assert(property, { seed: 11, numRuns: 400 });
});

test.each(SETTINGS)("wildcard receives keep each sender's order (%j)", async (settings) => {
  const [seen] = await runWorld({ size: 5, settings }, async (world) => {
    if (world.rank > 0) {
      await Promise.all(
        Array.from({ length: 50 }, (_, index) => world.send(index, { dest: 0, tag: index % 3 })),
      );
      return [];
    }
    const bySource = [[], [], [], []];
    for (let count = 0; count < 200; count++) {
      const { data, source } = await world.recv();
      bySource[source - 1].push(data);
    }
    return bySource;
  });
  expect(seen).toEqual(Array(4).fill([...Array(50).keys()]));
});

test("the receiver may first want the 1,000th message of a burst that has used up the credit", async () => {
  const kinds = new Set();
  const options = { size: 2, settings: TINY, onFrame: (_from, _to, { kind }) => kinds.add(kind) };
  const [, got] = await runWorld(options, async (world) => {
    const tags = [...Array(1000).keys()];
    if (world.rank === 0)
      return Promise.all(tags.map((tag) => world.send(Int32Array.of(tag), { dest: 1, tag })));
    const values = [];
    for (const tag of tags.reverse()) values.push((await world.recv({ source: 0, tag })).data[0]);
    return values;
  });
  expect(got).toEqual([...Array(1000).keys()].reverse());
  expect(kinds).toContain(FrameKind.Proposal);
});

test("a flood leaves no more than the budget with a receiver that sleeps", async () => {
  const receiveBudgetBytes = 200_000;
  let [messages, bytes] = [0, 0];
  const onFrame = (from, _to, frame) => {
    if (from !== 0 || (frame.kind !== FrameKind.Eager && frame.kind !== FrameKind.Rts)) return;
    messages++;
    bytes += frame.bytes?.length ?? 0;
  };
  await runWorld({ size: 2, settings: { receiveBudgetBytes }, onFrame }, async (world) => {
    const lengths = Array.from({ length: 3000 }, (_, index) => (index % 2 === 0 ? 8 : 2000));
    if (world.rank === 0)
      return Promise.all(lengths.map((length) => world.send(new Uint8Array(length), { dest: 1 })));
    for (let turn = 0; turn < 200; turn++) await new Promise((resolve) => setImmediate(resolve));
    expect(messages).toBeGreaterThan(0);
    expect(bytes + 1024 * messages).toBeLessThanOrEqual(receiveBudgetBytes);
    for (const length of lengths) expect((await world.recv()).data).toHaveLength(length);
  });
});

test("a collective passes a backlog of the user's messages, and no wildcard sees it", async () => {
  await runWorld({ size: 2, settings: NO_CREDIT }, async (world) => {
    const sends = world.rank === 0 ? [1, 2, 3].map((value) => world.ssend(value, { dest: 1 })) : [];
    const wildcard = world.rank === 0 ? world.recv() : undefined;
    (await world.dup()).free();
    if (world.rank === 1) {
      for (const value of [1, 2, 3]) expect((await world.recv()).data).toBe(value);
      await world.send("mine", { dest: 0 });
    } else expect((await wildcard).data).toBe("mine");
    await Promise.all(sends);
  });
});
