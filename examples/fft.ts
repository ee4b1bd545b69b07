// The two-dimensional Fourier transform, as NumPy's fft2 computes it. Each rank owns a band of rows and transforms
// them. A transpose then gives it a band of columns, and a second one brings the rows back.
//
//   rankwire run -n 4 fft.ts [IN.npy] [--out spectrum.npy]
//
// The input is real or complex, and its sides are powers of two. Without one, it is a picture of two waves.
import { parseArgs } from "node:util";
import {
  blockRange,
  type Communicator,
  datatype,
  readArray,
  readArrayHeader,
  run,
  writeArray,
} from "rankwire";

const WAVES_SIDE = 256;

/** A complex number is two elements: its real part, and then its imaginary part. */
const COMPLEX = datatype.contiguous({ count: 2 });

/** This rank's rows of a complex matrix. */
interface Band {
  readonly rows: number;
  readonly columns: number;
  readonly data: Float64Array;
}

function emptyBand(world: Communicator, rows: number, columns: number): Band {
  const { start, end } = blockRange(rows, world);
  return { rows, columns, data: new Float64Array(2 * (end - start) * columns) };
}

function boxOf(world: Communicator, { rows, columns }: Band): { start: number[]; subshape: number[] } {
  const { start, end } = blockRange(rows, world);
  return { start: [start, 0], subshape: [end - start, columns] };
}

function twoWaves(world: Communicator): Band {
  const band = emptyBand(world, WAVES_SIDE, WAVES_SIDE);
  const first = blockRange(WAVES_SIDE, world).start;
  const turn = (2 * Math.PI) / WAVES_SIDE;
  for (let cell = 0; 2 * cell < band.data.length; cell++) {
    const [y, x] = [first + Math.floor(cell / WAVES_SIDE), cell % WAVES_SIDE];
    band.data[2 * cell] = Math.cos(turn * (3 * y + 5 * x)) + 0.5 * Math.sin(turn * 20 * x);
  }
  return band;
}

async function readBand(world: Communicator, path: string): Promise<Band> {
  const { shape, dtype } = await readArrayHeader(world, path);
  if (shape.length !== 2 || !shape.every((side) => Number.isInteger(Math.log2(side))))
    throw new RangeError(
      `${path} has the shape [${shape.join(", ")}]: pad it to two sides that are powers of two`,
    );
  const band = emptyBand(world, shape[0]!, shape[1]!);
  const { data } = await readArray(world, path, boxOf(world, band));
  const step = dtype.startsWith("complex") ? 1 : 2;
  for (let index = 0; index < data.length; index++) band.data[step * index] = Number(data[index]);
  return band;
}

/** Transforms each row in place, by Cooley and Tukey's radix-2 method. */
function transformRows({ columns: n, data }: Band): void {
  const cosines = Float64Array.from({ length: n / 2 }, (_, k) => Math.cos((2 * Math.PI * k) / n));
  const sines = Float64Array.from({ length: n / 2 }, (_, k) => -Math.sin((2 * Math.PI * k) / n));
  const bitReversed = new Uint32Array(n);
  for (let i = 1; i < n; i++) bitReversed[i] = (bitReversed[i >> 1]! >> 1) | (i & 1 ? n >> 1 : 0);
  const work = new Float64Array(2 * n);
  for (let row = 0; row < data.length; row += 2 * n) {
    for (let i = 0; i < n; i++) {
      work[2 * i] = data[row + 2 * bitReversed[i]!]!;
      work[2 * i + 1] = data[row + 2 * bitReversed[i]! + 1]!;
    }
    for (let half = 1; half < n; half *= 2) {
      for (let group = 0; group < n; group += 2 * half) {
        for (let k = 0, angle = 0; k < half; k++, angle += n / (2 * half)) {
          const even = 2 * (group + k);
          const odd = even + 2 * half;
          const real = work[odd]! * cosines[angle]! - work[odd + 1]! * sines[angle]!;
          const imaginary = work[odd]! * sines[angle]! + work[odd + 1]! * cosines[angle]!;
          work[odd] = work[even]! - real;
          work[odd + 1] = work[even + 1]! - imaginary;
          work[even]! += real;
          work[even + 1]! += imaginary;
        }
      }
    }
    data.set(work, row);
  }
}

/** Each rank gets its columns of every band. The datatypes do the turning: a tile leaves by rows and lands by columns. */
async function transpose(world: Communicator, { rows, columns, data }: Band): Promise<Band> {
  const turned = emptyBand(world, columns, rows);
  const [ownRows, ownColumns] = [data.length / 2 / columns, turned.data.length / 2 / rows];
  const oneColumn = datatype.vector({ count: ownColumns, stride: rows, of: COMPLEX });
  const column = datatype.resized({ of: oneColumn, extent: COMPLEX.extent });
  const peers = Array.from({ length: world.size }, (_, rank) => ({ rank, size: world.size }));
  const tiles = peers.map((peer) => {
    const { start, end } = blockRange(columns, peer);
    const tile = datatype.vector({ count: ownRows, blockLength: end - start, stride: columns, of: COMPLEX });
    return tile.over(data, { offset: 2 * start });
  });
  const into = peers.map((peer) => {
    const { start, end } = blockRange(rows, peer);
    return column.over(turned.data, { offset: 2 * start, count: end - start });
  });
  await world.alltoallw(tiles, { into });
  return turned;
}

/** The magnitude of the largest coefficient, and its place in the whole matrix. */
function findPeak(
  world: Communicator,
  { rows, columns, data }: Band,
): Promise<{ value: number; index: number }> {
  const first = blockRange(rows, world).start * columns;
  let peak = { value: -1, index: 0 };
  for (let cell = 0; 2 * cell < data.length; cell++) {
    const value = Math.hypot(data[2 * cell]!, data[2 * cell + 1]!);
    if (value > peak.value) peak = { value, index: first + cell };
  }
  return world.allreduce(peak, "maxloc");
}

async function main(world: Communicator): Promise<void> {
  const { values, positionals } = parseArgs({
    allowPositionals: true,
    options: { out: { type: "string", default: "spectrum.npy" } },
  });
  if (positionals.length > 1) throw new RangeError("pass one input file, and the output as --out");
  let band = positionals[0] === undefined ? twoWaves(world) : await readBand(world, positionals[0]);
  for (let pass = 0; pass < 2; pass++) {
    transformRows(band);
    band = await transpose(world, band);
  }

  const { rows, columns, data } = band;
  await writeArray(world, values.out, data, {
    shape: [rows, columns],
    ...boxOf(world, band),
    dtype: "complex128",
  });
  const { value, index } = await findPeak(world, band);
  const place = `[${Math.floor(index / columns)}, ${index % columns}]`;
  if (world.rank === 0)
    console.log(
      `wrote ${values.out}; the largest of ${rows} × ${columns} coefficients is ${value.toPrecision(6)}, at ${place}`,
    );
}

// A TypeError is a bug. Any other error is about the input or a file, and a thrown string is reported with no stack.
await run((world) =>
  main(world).catch((error: unknown) => {
    throw error instanceof Error && !(error instanceof TypeError) ? error.message : error;
  }),
);
