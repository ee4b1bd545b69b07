import type { Communicator } from "../../services/rank/api/communicators/communicator";
import { channelOf } from "../../services/rank/api/communicators/state";
import type { Measurements, Sample } from "./fit";

const KiB = 2 ** 10;
const EAGER_SIZES = [8, 512, 4 * KiB, 16 * KiB, 64 * KiB, 256 * KiB];
const LARGE_SIZES = [1024 * KiB, 4096 * KiB];
/** Enough for the compiler to have optimized the small sizes' path, and few enough for a slow link. */
const roundsFor = (bytes: number): number => Math.max(5, Math.min(400, Math.floor((4096 * KiB) / bytes)));
const WARM_UP_ROUNDS = 3000;
/** Fewer than make a real rank sleep between misses. */
const MISSES = 100;
const [DATA, MARK, NEVER] = [0, 1, 2];

async function median(rounds: number, once: () => Promise<number>): Promise<number> {
  const times: number[] = [];
  while (times.length < rounds) times.push(await once());
  return Math.max(times.sort((a, b) => a - b)[rounds >> 1]!, 1e-9);
}

/** Times calls between the first rank and the last, and gives the result at the first. */
export async function measure(world: Communicator): Promise<Measurements | undefined> {
  const last = world.size - 1;
  if (world.rank !== 0 && world.rank !== last) return undefined;
  const leads = world.rank === 0;
  const peer = last - world.rank;
  const { eagerBytes, bufferedBytes } = channelOf(world).settings;
  const eagerSizes = EAGER_SIZES.filter((bytes) => bytes <= eagerBytes);
  const mark = (): Promise<void> => world.send(null, { dest: peer, tag: MARK });
  const awaitMark = (): Promise<unknown> => world.recv({ source: peer, tag: MARK });
  const send = (data: Uint8Array): Promise<void> => world.send(data, { dest: peer, tag: DATA });
  const recv = (into: Uint8Array): Promise<unknown> => world.recv({ source: peer, tag: DATA, into });

  const timed = async (call: () => Promise<unknown>): Promise<number> => {
    const start = world.wtime();
    await call();
    return world.wtime() - start;
  };
  const sample = async (
    sizes: readonly number[],
    once: (data: Uint8Array) => Promise<number>,
  ): Promise<Sample[]> => {
    const samples: Sample[] = [];
    for (const bytes of sizes) {
      const data = new Uint8Array(bytes);
      samples.push([bytes, await median(roundsFor(bytes), () => once(data))]);
    }
    return samples;
  };
  const oneWay = async (data: Uint8Array): Promise<number> =>
    (await timed(() => (leads ? send(data).then(() => recv(data)) : recv(data).then(() => send(data))))) / 2;
  const sending = (begin: (data: Uint8Array) => () => Promise<void>) => async (data: Uint8Array) => {
    const seconds = await timed(leads ? begin(data) : () => recv(data));
    await (leads ? awaitMark() : mark());
    return seconds;
  };
  const receiving = async (data: Uint8Array): Promise<number> => {
    if (leads) await mark().then(awaitMark);
    else await awaitMark().then(() => Promise.all([send(data), mark()]));
    return leads ? timed(() => recv(data)) : 0;
  };
  // The model's n-th miss costs n steps.
  const missStep = async (miss: () => Promise<unknown>): Promise<number> =>
    (await timed(async () => {
      for (let count = 0; count < MISSES; count++) await miss();
    })) /
    ((MISSES * (MISSES + 1)) / 2);

  const warmUntil = world.wtime() + 1;
  for (let round = 0, warm = false; !warm; round++) {
    // Only the first rank's clock decides, so that both leave the loop together.
    const data = Uint8Array.of(Number(round >= WARM_UP_ROUNDS || world.wtime() > warmUntil));
    await oneWay(data);
    warm = data[0] === 1;
  }
  const never = new Promise(() => undefined);
  const measured = {
    oneWay: await sample([EAGER_SIZES[0]!, ...LARGE_SIZES], oneWay),
    send: await sample(
      eagerSizes,
      sending((data) => () => send(data)),
    ),
    start: await sample(
      eagerSizes,
      sending((data) => {
        const request = world.sendInit(data, { dest: peer, tag: DATA });
        return () => request.start();
      }),
    ),
    recv: await sample(eagerSizes, receiving),
    wtimeSeconds: await median(1000, () => Promise.resolve(-(world.wtime() - world.wtime()))),
    testSeconds: await missStep(() => world.test(never)),
    iprobeSeconds: await missStep(() => world.iprobe({ source: peer, tag: NEVER })),
    eagerBytes,
    bufferedBytes,
  };
  return leads ? measured : undefined;
}
