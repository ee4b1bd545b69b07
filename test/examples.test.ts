import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { crc32, inflateSync } from "node:zlib";
import { seededRandom } from "../lib/random";
import { byDepth, slowTest } from "./support/depth";
import { rankwire, ROOT, runJob, scratchFolder } from "./support/launch";
import { describeWithNumpy, python } from "./support/numpy";

/** The heat example's problem, solved on one whole grid. */
function serialHeat(size, steps) {
  const heaters = [
    [0.32, 0.34, 0.1, 1],
    [0.72, 0.42, 0.06, 0.8],
    [0.48, 0.74, 0.08, 0.6],
  ];
  const grid = (cell) =>
    Array.from({ length: size }, (_, y) => Array.from({ length: size }, (_, x) => cell(x, y)));
  const fixed = grid(
    (x, y) =>
      heaters.find(([cx, cy, r]) => Math.hypot((x + 0.5) / size - cx, (y + 0.5) / size - cy) <= r)?.[3],
  );
  let plate = grid((x, y) => fixed[y][x] ?? 0);
  let before = plate;
  const at = (x, y) => before[y]?.[x] ?? 0;
  for (let step = 0; step < steps; step++) {
    before = plate;
    plate = grid(
      (x, y) =>
        fixed[y][x] ??
        at(x, y) + 0.24 * (at(x, y - 1) + at(x, y + 1) + at(x - 1, y) + at(x + 1, y) - 4 * at(x, y)),
    );
  }
  return { plate, residual: Math.max(...grid((x, y) => Math.abs(plate[y][x] - at(x, y))).flat()) };
}

function pngChunks(png) {
  expect(png.toString("hex", 0, 8)).toBe("89504e470d0a1a0a");
  const chunks = {};
  for (let start = 8; start < png.length;) {
    const end = start + 8 + png.readUInt32BE(start);
    expect(png.readUInt32BE(end)).toBe(crc32(png.subarray(start + 4, end)));
    chunks[png.toString("latin1", start + 4, start + 8)] = png.subarray(start + 8, end);
    start = end + 4;
  }
  return chunks;
}

test.each([
  [1, 31],
  [4, 31],
  [4, 3],
])("heat, as one file on %d ranks, equals the serial result on a plate of %d rows", async (ranks, size) => {
  const cwd = scratchFolder();
  const source = readFileSync(join(ROOT, "examples/heat.ts"), "utf8");
  const { code, stdout, stderr } = await runJob(ranks, source, {
    cwd,
    args: [`--size=${size}`, "--steps=45"],
  });
  expect({ code, stderr }).toEqual({ code: 0, stderr: "" });

  const { plate, residual } = serialHeat(size, 45);
  expect(stdout).toContain(`step 45 of 45: residual ${residual.toExponential(3)}`);
  expect(stdout).toContain(
    createHash("sha256").update(Float64Array.from(plate.flat())).digest("hex").slice(0, 16),
  );
  const { IHDR, IDAT } = pngChunks(readFileSync(join(cwd, "heat.png")));
  expect([IHDR.readUInt32BE(0), IHDR.readUInt32BE(4)]).toEqual([size, size]);
  expect([...inflateSync(IDAT)]).toEqual(
    plate.flatMap((row) => [0, ...row.map((heat) => Math.round(heat * 255))]),
  );
});

describeWithNumpy("NumPy", () => {
  const runExample = async (cwd, ranks, name, ...args) => {
    const job = await rankwire(["run", "-n", String(ranks), join(ROOT, "examples", name), ...args], { cwd });
    expect(job).toMatchObject({ code: 0, stderr: "" });
  };

  slowTest("loads heat's plate", async () => {
    const cwd = scratchFolder();
    await runExample(cwd, 3, "heat.ts", "--size=10", "--steps=5", "--out=plate.npy");
    expect(JSON.parse(python(cwd, `print(np.load("plate.npy").tolist())`))).toEqual(serialHeat(10, 5).plate);
  });

  const quick = [[3, "random((16, 64)) + 1j * random((16, 64))"]];
  const full = [...quick, [1, "random((1, 8)) > 0.5"], [5, "random((32, 4)).astype('>f4').T"]];
  test.each(byDepth({ quick, full }))("has the FFT that %d ranks find of %s", async (ranks, input) => {
    const cwd = scratchFolder();
    python(cwd, `random = np.random.default_rng(1).random\nnp.save("in.npy", ${input})`);
    await runExample(cwd, ranks, "fft.ts", "in.npy");
    const error = `np.abs(np.load("spectrum.npy") - np.fft.fft2(np.load("in.npy").astype(complex))).max()`;
    expect(parseFloat(python(cwd, `print(${error})`))).toBeLessThan(1e-11);
  });
});

describe("sort equals LC_ALL=C sort", () => {
  const random = seededRandom(2);
  const awkward = [0, 9, 10, 10, 13, 32, 65, 97, 127, 128, 0xc3, 0xff];
  const noise = Uint8Array.from({ length: 1e6 }, () => awkward[Math.floor(random() * awkward.length)]);

  test.each([
    ["raw bytes after a BOM", 4, Buffer.concat([Buffer.from("\uFEFF"), noise]), "out"],
    ["an empty file", 3, "", "out"],
    ["many equal lines", 3, `${"same\n".repeat(20_000)}other\n${"same\n".repeat(20_000)}`, "out"],
    ["fewer lines than ranks, the last with no newline", 5, "b\r\n\na", "out"],
    [
      "lines longer than a share, sorted in place",
      3,
      `${"x".repeat(300_000)}b\n${"x".repeat(2000)}\nx\n`,
      "in",
    ],
  ])("for %s", async (_, ranks, input, output) => {
    const cwd = scratchFolder({ in: input, out: "an older and longer result\n" });
    const expected = execFileSync("sort", ["in"], {
      cwd,
      env: { ...process.env, LC_ALL: "C" },
      maxBuffer: 1e8,
    });
    const command = ["run", "-n", String(ranks), join(ROOT, "examples/sort.ts"), "in", output];
    expect(await rankwire(command, { cwd })).toMatchObject({ code: 0, stderr: "" });
    expect(readFileSync(join(cwd, output)).equals(expected)).toBe(true);
  });
});

describe("an example refuses its input once, with no stack", () => {
  const quick = [
    ["heat.ts --sise 3", "Unknown option '--sise'"],
    ["k-means/main.ts absent.csv", "absent.csv"],
    ["work-queue.ts --tasks many", `--tasks must be a whole number above 0`],
  ];
  const full = [
    ...quick,
    ["heat.ts --size 0", "--size must be a whole number from 1"],
    ["heat.ts --out absent/heat.png", "choose another place with --out"],
    ["fft.ts data.csv", "data.csv is not a .npy file"],
    ["sort.ts absent out", "no such file"],
    ["sort.ts data.csv absent/out", "absent/out"],
    ["group-by.ts records out --by town", `line 1: no field "town"`],
    ["group-by.ts absent out --by town", "no such file"],
    ["k-means/main.ts data.csv", `line 4, column 2 (y): "n/a" is not a number`],
    ["conjugate-gradients.ts --grid 0", "--grid must be"],
    ["train.ts --steps 0", "--steps must be"],
    ["nas-ep.ts X", "the class must be S or W"],
    ["survive.ts --limit lots", "--limit must be"],
  ];
  test.each(byDepth({ quick, full }))("%s", async (command, message) => {
    const cwd = scratchFolder({ "data.csv": "x,y\n1,2\n3,4\n5,n/a\n", "records/a.jsonl": `{"city":1}\n` });
    const [name, ...args] = command.split(" ");
    const { code, stderr } = await rankwire(["run", "-n", "2", join(ROOT, "examples", name), ...args], {
      cwd,
    });
    expect(code).toBe(1);
    expect(stderr).toMatch(/^rankwire: rank \d failed\n.*\n$/);
    expect(stderr).toContain(message);
  });
});
