// Two ranks: the receiver's memory under a flood, and the time to match long queues. Argument: one case.
import { setTimeout as sleep } from "node:timers/promises";
import { setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";
import { type Communicator, run } from "rankwire";

const MiB = 2 ** 20;

function liveBytes(): number {
  setFlagsFromString("--expose-gc");
  const collect = runInNewContext("gc") as () => void;
  // The second collection finishes freeing the buffers that the first one found.
  collect();
  collect();
  const { heapUsed, arrayBuffers } = process.memoryUsage();
  return heapUsed + arrayBuffers;
}

/** The sender awaits nothing, and the receiver sleeps with its event loop turning, so it reads all that comes. */
async function flood(world: Communicator, messages: number, bytes: number): Promise<string | undefined> {
  const array = new Uint8Array(bytes).fill(1);
  await world.barrier();
  if (world.rank === 0) {
    const sends = Array.from({ length: messages }, (_, tag) => world.send(array, { dest: 1, tag }));
    await world.barrier();
    await Promise.all(sends);
    return undefined;
  }
  const [live, resident] = [liveBytes(), process.memoryUsage.rss()];
  await world.barrier();
  await sleep(1000);
  const growth = [liveBytes() - live, process.memoryUsage.rss() - resident].map((held) =>
    (held / MiB).toFixed(0),
  );
  for (let count = 0; count < messages; count++) await world.recv({ into: array });
  return `receiver holds ${growth[0]!} MiB live, ${growth[1]!} MiB more resident`;
}

/** Every message has a tag of its own, and is matched in the opposite order. */
async function matchSeconds(world: Communicator, queue: string, length: number): Promise<number> {
  const tags = [...Array(length).keys()];
  const data = new Uint8Array(8);
  const post = (tag: number): Promise<unknown> =>
    world.rank === 0 ? world.send(data, { dest: 1, tag }) : world.recv({ tag });
  await world.barrier();
  const start = world.wtime();
  const goesFirst = world.rank === (queue === "posted" ? 1 : 0);
  const early = goesFirst ? tags.map(post) : [];
  await world.barrier();
  await Promise.all(goesFirst ? early : tags.reverse().map(post));
  return world.allreduce(world.wtime() - start, "max");
}

async function matching(world: Communicator, queue: string): Promise<string> {
  await matchSeconds(world, queue, 10_000);
  const [short, long] = [await matchSeconds(world, queue, 10_000), await matchSeconds(world, queue, 100_000)];
  return `${(short * 1e3).toFixed(0)} ms for 10,000, ${(long * 1e3).toFixed(0)} ms for 100,000: ${(long / short).toFixed(1)} times`;
}

const CASES: Readonly<Record<string, (world: Communicator) => Promise<string | undefined>>> = {
  "flood-small": (world) => flood(world, 1e6, 8),
  "flood-eager": (world) => flood(world, 32_768, 128 * 1024),
  "flood-large": (world) => flood(world, 256, 16 * MiB),
  posted: (world) => matching(world, "posted"),
  unexpected: (world) => matching(world, "unexpected"),
};

await run(async (world) => {
  const result = await CASES[process.argv[2]!]!(world);
  if (world.rank === 1) console.log(result);
});
