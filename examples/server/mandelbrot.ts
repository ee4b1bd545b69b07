// The job of main.mjs. Each rank draws a block of rows, and all agree on the scale of grey.
import { blockRange, run } from "rankwire";

const MOST_STEPS = 500;

/** How many steps the point takes to escape, or 0 if it does not. */
function escapeTime(x: number, y: number): number {
  for (let step = 1, re = 0, im = 0; step <= MOST_STEPS; step++) {
    const next = re * re - im * im + x;
    im = 2 * re * im + y;
    re = next;
    if (re * re + im * im > 4) return step;
  }
  return 0;
}

await run(async (world, input?: { width: number }) => {
  const width = input?.width ?? 800;
  const { start, end } = blockRange(width, world);
  const times = Uint16Array.from({ length: (end - start) * width }, (_, at) =>
    escapeTime((3 * (at % width)) / width - 2.25, (3 * (start + Math.floor(at / width))) / width - 1.5),
  );
  const ownLongest = times.reduce((most, time) => Math.max(most, time), 1);
  const longest = await world.allreduce(ownLongest, "max");
  return Uint8Array.from(times, (time) => 255 * Math.sqrt(time / longest));
});
