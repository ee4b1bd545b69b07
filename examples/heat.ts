// Heat spreads from three heaters across a square plate with cold edges. Each rank owns a band of rows, and
// puts its outermost rows into its neighbours' windows at every step.
//
//   rankwire run -n 4 heat.ts [--size 256] [--steps 2000] [--out heat.png] [--checkpoint FOLDER]
//
// With an --out that ends in .npy, it writes the temperatures for NumPy in place of a picture.
// With --checkpoint it saves the plate whenever it shows progress, and resumes from what it finds there.
import { createHash } from "node:crypto";
import { accessSync, constants, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { parseArgs } from "node:util";
import { crc32, deflateSync } from "node:zlib";
import { blockRange, type Communicator, MpiError, run, writeArray } from "rankwire";

/** The share of each difference that flows in one step. The scheme is stable up to 0.25. */
const DIFFUSIVITY = 0.24;

/** Discs held at a fixed temperature, in fractions of the plate's side. The edges stay at 0. */
const HEATERS = [
  { x: 0.32, y: 0.34, radius: 0.1, temperature: 1 },
  { x: 0.72, y: 0.42, radius: 0.06, temperature: 0.8 },
  { x: 0.48, y: 0.74, radius: 0.08, temperature: 0.6 },
];

/** From cold to hot, as red, green and blue. */
const COLOURS = [
  [4, 4, 24],
  [84, 18, 112],
  [190, 54, 84],
  [248, 142, 20],
  [254, 252, 190],
];

interface Options {
  readonly size: number;
  readonly steps: number;
  readonly out: string;
  readonly checkpoint: string | undefined;
}

function isWritable(folder: string): boolean {
  try {
    accessSync(folder, constants.W_OK);
    return true;
  } catch {
    return false;
  }
}

function wholeNumber(flag: string, text: string, least: number, most: number): number {
  if (/^\d+$/.test(text) && Number(text) >= least && Number(text) <= most) return Number(text);
  throw new RangeError(`${flag} must be a whole number from ${least} to ${most}, not "${text}"`);
}

function readOptions(): Options {
  const { values } = parseArgs({
    options: {
      size: { type: "string", default: "256" },
      steps: { type: "string", default: "2000" },
      // In a container the working folder is often read-only.
      out: { type: "string", default: join(isWritable(".") ? "." : tmpdir(), "heat.png") },
      checkpoint: { type: "string" },
    },
  });
  const size = wholeNumber("--size", values.size, 1, 8192);
  return {
    size,
    steps: wholeNumber("--steps", values.steps, 0, 1e9),
    out: values.out,
    checkpoint: values.checkpoint,
  };
}

/** One rank's rows of the plate, with a border of one cell: the cold edge, or a copy of a neighbour's row. */
class Band {
  readonly width: number;
  cells: Float64Array;
  private next: Float64Array;
  private readonly isHeater: Uint8Array;

  constructor(
    size: number,
    firstRow: number,
    readonly rows: number,
  ) {
    this.width = size + 2;
    this.cells = new Float64Array((rows + 2) * this.width);
    this.isHeater = new Uint8Array(this.cells.length);
    for (let row = 0; row < rows; row++) {
      for (let column = 0; column < size; column++) {
        const [x, y] = [(column + 0.5) / size, (firstRow + row + 0.5) / size];
        const heater = HEATERS.find((disc) => Math.hypot(x - disc.x, y - disc.y) <= disc.radius);
        const cell = (row + 1) * this.width + column + 1;
        this.cells[cell] = heater?.temperature ?? 0;
        this.isHeater[cell] = heater ? 1 : 0;
      }
    }
    this.next = this.cells.slice();
  }

  /** Rows 0 and `rows + 1` are the border. */
  row(index: number): Float64Array {
    return this.cells.subarray(index * this.width, (index + 1) * this.width);
  }

  /** Takes one step in time, and returns the largest change of any cell. */
  advance(): number {
    const { cells, next, isHeater, width, rows } = this;
    let residual = 0;
    for (let row = 1; row <= rows; row++) {
      for (let cell = row * width + 1; cell < (row + 1) * width - 1; cell++) {
        if (isHeater[cell]) continue;
        const around = cells[cell - width]! + cells[cell + width]! + cells[cell - 1]! + cells[cell + 1]!;
        const change = DIFFUSIVITY * (around - 4 * cells[cell]!);
        next[cell] = cells[cell]! + change;
        residual = Math.max(residual, Math.abs(change));
      }
    }
    [this.cells, this.next] = [next, cells];
    return residual;
  }

  withoutBorder(): Float64Array {
    const size = this.width - 2;
    const inner = new Float64Array(this.rows * size);
    for (let row = 0; row < this.rows; row++) inner.set(this.row(row + 1).subarray(1, -1), row * size);
    return inner;
  }
}

interface Checkpoint {
  /** The step that the band was restored to, or 0. */
  readonly step: number;
  save(step: number): Promise<void>;
  close(): Promise<void>;
}

/** Keeps the bands in a folder, through a window of their own. */
async function openCheckpoint(world: Communicator, band: Band, folder: string): Promise<Checkpoint> {
  const window = await world.createWindow(band.cells.slice());
  let step = 0;
  try {
    step = (await window.restore(folder)) as number;
    band.cells.set(window.local);
    if (world.rank === 0) console.log(`resuming after step ${step}`);
  } catch (error) {
    if (!(error instanceof MpiError && error.code === "MPI_ERR_NO_SUCH_FILE")) throw error;
  }
  const save = (state: number): Promise<void> => {
    window.local.set(band.cells);
    return window.save(folder, { state });
  };
  return { step, save, close: () => window.free() };
}

async function diffuse(world: Communicator, { size, steps, checkpoint: folder }: Options): Promise<Band> {
  // With more ranks than rows, the last ranks own nothing.
  const { rank } = world;
  const owners = Math.min(world.size, size);
  const { start, end } = blockRange(size, world);
  const band = new Band(size, start, end - start);
  const { width, rows } = band;
  const checkpoint = folder === undefined ? undefined : await openCheckpoint(world, band, folder);
  const done = checkpoint?.step ?? 0;
  if (done > steps) throw new RangeError(`the checkpoint is at step ${done}: pass at least that as --steps`);

  // Even and odd steps have a pair of halo rows each. A neighbour that is a step ahead then never writes what
  // this rank is reading, and one fence a step is enough.
  const halos = new Float64Array(4 * width);
  const window = await world.createWindow(halos);
  await window.fence({ noPrecede: true });
  for (let step = done + 1; step <= steps; step++) {
    const above = (step % 2) * 2 * width;
    const below = above + width;
    if (rank > 0 && rank < owners) await window.put(band.row(1), { target: rank - 1, offset: below });
    if (rank + 1 < owners) await window.put(band.row(rows), { target: rank + 1, offset: above });
    await window.fence({ noStore: true });
    band.row(0).set(halos.subarray(above, above + width));
    band.row(rows + 1).set(halos.subarray(below, below + width));
    const ownResidual = band.advance();

    if (step % Math.ceil(steps / 10) === 0 || step === steps) {
      const residual = await world.allreduce(ownResidual, "max");
      await checkpoint?.save(step);
      if (rank === 0) console.log(`step ${step} of ${steps}: residual ${residual.toExponential(3)}`);
    }
  }
  await window.free();
  await checkpoint?.close();
  return band;
}

/** A PNG with one palette entry for each of 256 temperatures. */
function toPng(plate: Float64Array, size: number): Buffer {
  const word = (value: number): Buffer => Buffer.from([value >>> 24, value >>> 16, value >>> 8, value]);
  const chunk = (type: string, data: Uint8Array): Buffer => {
    const body = Buffer.concat([Buffer.from(type), data]);
    return Buffer.concat([word(data.length), body, word(crc32(body))]);
  };
  const palette = Uint8Array.from({ length: 256 * 3 }, (_, index) => {
    const position = (Math.floor(index / 3) / 256) * (COLOURS.length - 1);
    const [from, to] = COLOURS.slice(Math.floor(position)).map((colour) => colour[index % 3]!);
    return from! + (to! - from!) * (position % 1);
  });
  // Each row starts with a zero, for "no filter".
  const pixels = new Uint8Array(size * (size + 1));
  plate.forEach((heat, cell) => (pixels[cell + Math.floor(cell / size) + 1] = Math.round(heat * 255)));
  return Buffer.concat([
    Buffer.from("\x89PNG\r\n\x1a\n", "latin1"),
    chunk("IHDR", Buffer.concat([word(size), word(size), Buffer.from([8, 3, 0, 0, 0])])),
    chunk("PLTE", palette),
    chunk("IDAT", deflateSync(pixels)),
    chunk("IEND", new Uint8Array()),
  ]);
}

async function main(world: Communicator): Promise<void> {
  const options = readOptions();
  const { size, out } = options;
  if (world.rank === 0) {
    if (!isWritable(dirname(out))) throw new Error(`cannot write ${out}: choose another place with --out`);
    console.log(`${size} × ${size} cells on ${world.size} ${world.size === 1 ? "rank" : "ranks"}`);
  }

  const band = await diffuse(world, options);
  if (/\.npy$/i.test(out)) {
    const start = [blockRange(size, world).start, 0];
    await writeArray(world, out, band.withoutBorder(), {
      shape: [size, size],
      start,
      subshape: [band.rows, size],
    });
    if (world.rank === 0) console.log(`wrote ${out}`);
    return;
  }
  const plate = await world.gatherv(band.withoutBorder(), { root: 0 });
  if (plate === undefined) return;
  writeFileSync(out, toPng(plate.data, size));
  const checksum = createHash("sha256").update(plate.data).digest("hex").slice(0, 16);
  console.log(`wrote ${out}; the plate's checksum is ${checksum} on any number of ranks`);
}

// A TypeError is a bug. Any other error is about the input or a file, and a thrown string is reported with no stack.
await run((world) =>
  main(world).catch((error: unknown) => {
    throw error instanceof Error && !(error instanceof TypeError) ? error.message : error;
  }),
);
