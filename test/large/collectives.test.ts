import { program, runJob } from "../support/launch";

/** A prime, so that the marks fall at every place in a chunk, and on both sides of 2^31. */
const STRIDE = 99_991;

test("a broadcast passes 2^31 bytes", async () => {
  const source = program(`
    const data = world.rank === 1 ? new Uint8Array(2 ** 31 + 2 ** 20) : undefined;
    for (let at = 0; data && at < data.length; at += ${STRIDE}) data[at] = 1 + (at % 251);
    const result = await world.bcast(data, { root: 1 });
    let wrong = 0;
    for (let at = 0; at < result.length; at += ${STRIDE}) if (result[at] !== 1 + (at % 251)) wrong++;
    console.log(result.length, wrong);`);
  expect(await runJob(2, source)).toMatchObject({ stderr: "", stdout: `${2 ** 31 + 2 ** 20} 0\n`.repeat(2) });
});

test("a gatherv's total passes 2^31 bytes", async () => {
  const length = 2 ** 27 + 2 ** 17;
  const source = program(`
    const block = new Float64Array(${length});
    for (let at = 0; at < block.length; at += ${STRIDE}) block[at] = at + world.rank + 0.5;
    const result = await world.gatherv(block, { root: 0 });
    if (!result) return;
    let wrong = 0;
    for (const rank of [0, 1]) {
      for (let at = 0; at < block.length; at += ${STRIDE}) if (result.data[rank * block.length + at] !== at + rank + 0.5) wrong++;
    }
    console.log(result.data.byteLength, result.counts.join(), wrong);`);
  expect(await runJob(2, source)).toMatchObject({
    stderr: "",
    stdout: `${16 * length} ${length},${length} 0\n`,
  });
});
