import { readFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { seededRandom } from "../lib/random";
import { byDepth, slowTest } from "./support/depth";
import { rankwire, ROOT, scratchFolder } from "./support/launch";

async function example(name, ranks, args = [], options = {}) {
  const { code, stdout, stderr } = await rankwire(
    ["run", "-n", String(ranks), join(ROOT, "examples", name), ...args],
    options,
  );
  expect({ code, stderr }).toEqual({ code: 0, stderr: "" });
  return stdout;
}

test.each([
  ["S", 1, [-3247.83465203474, -6958.407078382297]],
  ["W", 3, [-2863.319731645753, -6320.053679109499]],
])("EP of class %s on %d ranks matches NAS's published sums", async (name, ranks, published) => {
  const [, ...sums] = /Σx = (\S+), Σy = (\S+)/.exec(await example("nas-ep.ts", ranks, [name]));
  for (const axis of [0, 1]) expect(Math.abs(sums[axis] / published[axis] - 1)).toBeLessThan(1e-8);
});

slowTest(
  "conjugate gradients finds the solution, and with exact sums in the same iterations on 1 to 8 ranks",
  async () => {
    // One process simulates every size. A sweep discards the program's standard output.
    const path = JSON.stringify(join(ROOT, "examples/conjugate-gradients.ts"));
    const cwd = scratchFolder({ "sweep.ts": `console.log = console.error; await import(${path});` });
    const resultsIn = (output) => output.match(/^\d+ iterations.*/gm);
    const sweep = async (...flags) => {
      const { stderr } = await rankwire(["sim", "-n", "1,2,3,4,5,6,7,8", "sweep.ts", "--grid=6", ...flags], {
        cwd,
      });
      return resultsIn(stderr);
    };
    const [ordinary, exact, [real]] = await Promise.all([
      sweep(),
      sweep("--exact"),
      example("conjugate-gradients.ts", 3, ["--grid=6", "--exact"]).then(resultsIn),
    ]);
    for (const line of [...ordinary, real]) expect(Number(/error (\S+),/.exec(line)[1])).toBeLessThan(1e-6);
    expect(exact).toEqual(Array(8).fill(real));
    expect(new Set(ordinary).size).toBeGreaterThan(1);
  },
);

slowTest("training learns the spirals, with the same losses on any ranks, overlapped or not", async () => {
  const train = async (ranks, ...flags) =>
    (await example("train.ts", ranks, ["--steps=150", ...flags])).match(/^step.*/gm);
  const [alone, shared] = await Promise.all([train(1, "--no-overlap"), train(3)]);
  expect(shared).toEqual(alone);
  expect(Number(/(\d+) of 1000/.exec(alone.at(-1))[1])).toBeGreaterThan(950);
});

test.each([
  [1, 1],
  [3, byDepth({ quick: 2, full: 80 })],
])(
  "group-by on %d ranks equals a serial count of %d copies of the records, under a heap cap",
  async (ranks, copies) => {
    const random = seededRandom(4);
    const records = Array.from({ length: 2000 }, () => ({
      city: [null, 7, "7", "Zürich", `c${Math.floor(random() * 300)}`][Math.floor(random() * 5)],
      amount: Math.floor(random() * 400) / 4,
      note: "x".repeat(150),
    }));
    const text = records.map((record) => `${JSON.stringify(record)}\n`).join("");
    const zipped = Buffer.concat(Array(copies).fill(gzipSync(text)));
    // At 80 copies, the four files hold 120 MB.
    const cwd = scratchFolder({
      "in/a.jsonl": text.repeat(copies),
      "in/b.JSONL": `\uFEFF${text.replaceAll("\n", "\r\n")}\r\n`.repeat(copies),
      "in/c.jsonl.gz": zipped,
      "in/older/d.ndjson.gz": zipped,
      "in/README": "no records",
    });
    const env = { NODE_OPTIONS: "--max-old-space-size=32" };
    await example("group-by.ts", ranks, ["in", "out", "--by=city", "--sum=amount"], { cwd, env });

    const expected = [...new Set(records.map(({ city }) => city))].map((key) => {
      const own = records.filter(({ city }) => city === key);
      const sum = own.reduce((total, { amount }) => total + amount, 0);
      return JSON.stringify({ key, count: 4 * copies * own.length, sum: 4 * copies * sum });
    });
    expect(readFileSync(join(cwd, "out"), "utf8").trimEnd().split("\n").sort()).toEqual(expected.sort());
  },
);

slowTest(
  "k-means finds three clouds, in a clean file on one rank and in a spreadsheet's on four",
  async () => {
    const random = seededRandom(5);
    const clouds = [
      [0, 0],
      [40, 5],
      [10, 60],
    ].map((centre, index) =>
      Array.from({ length: 50 + 10 * index }, () =>
        centre.map((value) => value + Math.floor(random() * 16) / 4),
      ),
    );
    const rows = clouds.flat();
    const cwd = scratchFolder({
      clean: `name,x,y<1\n${rows.map((row) => `a,${row}\n`).join("")}`,
      saved: `\uFEFFSurvey;;\r\n\r\nname;x;y<1\r\n${rows.map((row) => `"a;\r\nb";${row.join(";").replaceAll(".", ",")}\r\n;;\r\n`).join("")}`,
    });
    const cluster = async (ranks, file) => [
      (await example("k-means/main.ts", ranks, [file, "--scale", `--out=${file}.svg`], { cwd })).replace(
        /wrote.*/,
        "",
      ),
      readFileSync(join(cwd, `${file}.svg`), "utf8"),
    ];
    const [[report, svg], saved] = await Promise.all([cluster(1, "clean"), cluster(4, "saved")]);
    expect(saved).toEqual([report, svg]);
    for (const cloud of clouds) {
      const mean = [0, 1].map((axis) =>
        (cloud.reduce((sum, point) => sum + point[axis], 0) / cloud.length).toPrecision(6),
      );
      expect(report).toContain(`${cloud.length} rows around ${mean.join(", ")}`);
    }
    expect(svg.match(/r="2.5"/g)).toHaveLength(rows.length);
    expect(svg).toContain("y&#60;1");
  },
);
