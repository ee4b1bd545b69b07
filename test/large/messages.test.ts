// Multi-gigabyte cases on real processes: `npm run test:large`. They need about 12 GB of memory.
import { program, runJob } from "../support/launch";

jest.setTimeout(600_000);

/** Program text. Each element depends on its index, so a piece in the wrong place shows. */
const PATTERN = `
  const fill = (array, first = 0) => { for (let i = 0; i < array.length; i++) array[i] = first + i; return array; };
  const wrong = (array) => { let count = 0; for (let i = 0; i < array.length; i++) if (array[i] !== i) count++; return count; };
  const peakMiB = () => process.resourceUsage().maxRSS / 1024;
`;
const PAST_2_GIB = 2 ** 28 + 5;
const PAST_4_GIB = 2 ** 29 + 5;

async function printed(size, body) {
  const { stdout, stderr, code } = await runJob(size, program(PATTERN + body));
  expect({ code, stderr }).toEqual({ code: 0, stderr: "" });
  return stdout
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
}

test("a message above 2^32 bytes arrives in `into`, with no second copy", async () => {
  const [result] = await printed(
    2,
    `
    const array = new Float64Array(${PAST_4_GIB});
    if (world.rank === 0) return world.send(fill(array), { dest: 1 });
    const { data } = await world.recv({ into: array });
    console.log(JSON.stringify({ length: data.length, wrong: wrong(data), peakMiB: peakMiB() }));`,
  );
  expect(result).toMatchObject({ length: PAST_4_GIB, wrong: 0 });
  expect(result.peakMiB).toBeLessThan(4096 + 512);
});

test("a broadcast above 2^31 bytes", async () => {
  const results = await printed(
    3,
    `
    const data = await world.bcast(world.rank === 1 ? fill(new Float64Array(${PAST_2_GIB})) : undefined, { root: 1 });
    console.log(JSON.stringify([data.length, wrong(data)]));`,
  );
  expect(results).toEqual(Array(3).fill([PAST_2_GIB, 0]));
});

test("a gatherv whose total passes 2^31 bytes", async () => {
  const each = 10 ** 8;
  const results = await printed(
    3,
    `
    const gathered = await world.gatherv(fill(new Float64Array(${each}), world.rank * ${each}), { root: 0 });
    if (gathered) console.log(JSON.stringify([gathered.counts, wrong(gathered.data)]));`,
  );
  expect(results).toEqual([[[each, each, each], 0]]);
});

test("an allreduce in place above 2^31 bytes", async () => {
  const results = await printed(
    2,
    `
    const data = new Float64Array(${PAST_2_GIB});
    for (let i = 0; i < data.length; i++) data[i] = world.rank === 0 ? 3 * i : -2 * i;
    await world.allreduce(data, "sum", { into: data });
    console.log(JSON.stringify(wrong(data)));`,
  );
  expect(results).toEqual([0, 0]);
});
