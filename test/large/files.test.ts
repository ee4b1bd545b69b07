// It needs about 5 GB of memory, and as much free disk.
import { program, rankwire, scratchFolder } from "../support/launch";
import { describeWithNumpy, python } from "../support/numpy";

jest.setTimeout(600_000);

const [ROWS, COLUMNS] = [2 ** 15 + 1, 2 ** 14];

describeWithNumpy("an array above 4 GiB", () => {
  test("is written in columns with little more memory than the blocks, and read in rows", async () => {
    const cwd = scratchFolder({
      "main.mjs": `import { blockRange, readArray, writeArray } from "rankwire";
      ${program(`
        const [rows, columns, width] = [${ROWS}, ${COLUMNS}, ${COLUMNS / 2}];
        const first = world.rank * width;
        const block = new Float64Array((rows + 1) * width);
        for (let row = 0; row < rows; row++)
          for (let column = 0; column < width; column++) block[row * width + column] = row * columns + first + column;
        const box = { shape: [rows, columns], start: [0, first], subshape: [rows, width] };
        await writeArray(world, "u.npy", block.subarray(0, rows * width), box);
        const { start, end } = blockRange(rows, world);
        const { data } = await readArray(world, "u.npy", { start: [start, 0], subshape: [end - start, columns], into: block });
        let wrong = 0;
        for (let i = 0; i < data.length; i++) if (data[i] !== start * columns + i) wrong++;
        const extraMiB = process.resourceUsage().maxRSS / 1024 - block.byteLength / 2 ** 20;
        console.log(JSON.stringify({ rows: data.length / columns, wrong, extraMiB }));`)}`,
    });
    const { lines, stderr } = await rankwire(["run", "-n", "2", "main.mjs"], { cwd });
    expect(stderr).toBe("");
    const results = lines.map((line) => JSON.parse(line));
    expect(results).toMatchObject([
      { rows: (ROWS - 1) / 2, wrong: 0 },
      { rows: (ROWS + 1) / 2, wrong: 0 },
    ]);
    for (const { extraMiB } of results) expect(extraMiB).toBeLessThan(256);
    const check = `
u = np.load("u.npy", mmap_mode="r")
print(u.shape, all(np.array_equal(row, np.arange(row.size) + i * row.size) for i, row in enumerate(u)))`;
    expect(python(cwd, check)).toBe(`(${ROWS}, ${COLUMNS}) True\n`);
  });
});
