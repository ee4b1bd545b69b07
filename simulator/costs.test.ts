// Times by arithmetic, on a platform of round numbers: 1 s of latency, 100 bytes and 10 flops a second.
import { simulate } from "./simulate";

const ROUND = { latency: 1, bandwidth: 100, speed: 10, wtime: 0, sendIsDetachedThresh: 200 };
const close = (times) => times.map((time) => expect.closeTo(time, 6));
const bytes = (length) => new Uint8Array(length);

/** When each rank's part ends. */
async function endTimes(platform, ...parts) {
  const options = { size: parts.length, platform: { ...ROUND, ...platform } };
  const { results } = await simulate(options, async (world) => {
    await parts[world.rank](world);
    return world.wtime();
  });
  return results;
}

const sender = (how, length) => (world) =>
  how === "start"
    ? world.sendInit(bytes(length), { dest: 1 }).start()
    : world[how](bytes(length), { dest: 1 });
const lateReceiver = (world) => world.compute({ flops: 1000 }).then(() => world.recv());
const COSTS = { os: "0:5:0", ois: "0:7:0", or: "0:11:0" };

test.each([
  ["send", 0, {}, [0, 101]],
  ["send", 199, {}, [0, 102.99]],
  ["send", 200, {}, [103, 103]],
  ["send", 99, { asyncSmallThresh: 100 }, [0, 100]],
  ["send", 100, { asyncSmallThresh: 100 }, [0, 102]],
  ["ssend", 0, {}, [101, 101]],
  ["ssend", 50, { asyncSmallThresh: 100 }, [101.5, 101.5]],
  ["send", 100, COSTS, [5, 113]],
  ["send", 200, COSTS, [103, 103]],
  ["bsend", 200, COSTS, [5, 114]],
  ["start", 100, COSTS, [7, 113]],
  ["send", 600_000, {}, [6101, 6101]],
])("%s of %i bytes to a receiver that comes at 100 s, with %j", async (how, length, platform, expected) => {
  expect(await endTimes(platform, sender(how, length), lateReceiver)).toEqual(close(expected));
});

test.each([
  ["ssend", 100, 7],
  ["start", 300, 11],
])("%s of %i bytes pays before the transfer", async (how, length, end) => {
  expect(await endTimes(COSTS, sender(how, length), (world) => world.recv())).toEqual(close([end, end]));
});

test("ranks of one node share their node's link, and reach each other without it", async () => {
  const platform = { ranksPerNode: 2, localLatency: 0.5, localBandwidth: 1000 };
  const send = (dest) => (world) => world.send(bytes(500), { dest });
  const recv = (world) => world.recv();
  expect(await endTimes(platform, send(2), send(3), recv, recv)).toEqual(close([11, 11, 11, 11]));
  expect(await endTimes(platform, send(1), recv)).toEqual(close([1, 1]));
});

test("a collective's small sends are detached", async () => {
  const bcast = (world) => world.bcast(bytes(100), { root: 0 });
  expect(await endTimes({}, bcast, bcast)).toEqual(close([0, 2]));
});

test("each reading of the clock costs wtime, so a loop on it ends", async () => {
  const { results } = await simulate({ size: 1, platform: { wtime: 0.25 } }, (world) => {
    let turns = 0;
    while (world.wtime() < 1) turns++;
    return turns;
  });
  expect(results).toEqual([4]);
});

test.each(["test", "iprobe"])("the n-th missed %s in a row costs n times the setting", async (kind) => {
  const sendAt = async (world) => {
    for (const seconds of [4, 4])
      await world.compute({ seconds }).then(() => world.send(bytes(0), { dest: 1 }));
  };
  const pollTwice = async (world) => {
    for (let round = 0; round < 2; round++) {
      const request = kind === "test" && world.recv();
      while (request ? !(await world.test(request)).done : !(await world.iprobe()));
      await (request || world.recv());
    }
  };
  // Misses end at 1, 3 and 6, and after the hit at 7 and 9.
  expect(await endTimes({ latency: 0, [kind]: 1 }, sendAt, pollTwice)).toEqual(close([8, 9]));
});

test("the prediction splits each rank's time, and the timeline has its calls", async () => {
  const options = { size: 2, platform: { ...ROUND, ...COSTS }, timeline: true };
  const run = await simulate(options, (world) => [sender("send", 100), lateReceiver][world.rank](world));
  expect(run).toMatchObject({ seconds: 113, messages: 1, bytes: 100 });
  expect(run.ranks).toEqual([
    { computeSeconds: 0, overheadSeconds: 5, waitSeconds: 108 },
    { computeSeconds: 100, overheadSeconds: 11, waitSeconds: 2 },
  ]);
  expect(run.timeline.spans).toMatchObject([
    { rank: 0, name: "send", start: 0, end: 5, peer: 1, bytes: 100 },
    { rank: 1, name: "compute", start: 0, end: 100 },
    { rank: 1, name: "recv", start: 100, end: 113 },
  ]);
});
