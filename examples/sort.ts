// A sample sort of a file's lines as raw bytes, with the same result as `LC_ALL=C sort`. Each rank reads one
// share of the input, trades lines so that it holds one range of the order, and writes that range in place.
//
//   rankwire run -n 4 sort.ts IN OUT
import { type FileHandle, open, stat } from "node:fs/promises";
import { blockRange, type Communicator, run, writeInOrder } from "rankwire";

const NEWLINE = 0x0a;
const BLOCK_BYTES = 2 ** 16;
const MAX_SHARE_BYTES = 2 ** 30;
const SAMPLES_PER_RANK = 64;
/** Any prefix of a line divides the order as validly as the line does. */
const MAX_SAMPLE_LENGTH = 1024;

/** A line with its origin, which tells equal lines apart so that they too spread evenly over the ranks. */
type Key = readonly [line: string, rank: number, index: number];

function compareKeys(left: Key, right: Key): number {
  if (left[0] !== right[0]) return left[0] < right[0] ? -1 : 1;
  return left[1] - right[1] || left[2] - right[2];
}

/** As Latin-1, each byte is one character, so that strings compare as the bytes do. */
function toLines(data: Uint8Array): string[] {
  const bytes = Buffer.from(data.buffer, data.byteOffset, data.length);
  const lines: string[] = [];
  for (let start = 0; start < bytes.length;) {
    const newline = bytes.indexOf(NEWLINE, start);
    const end = newline < 0 ? bytes.length : newline;
    lines.push(bytes.toString("latin1", start, end));
    start = end + 1;
  }
  return lines;
}

function toBytes(lines: readonly string[]): Uint8Array {
  const total = lines.reduce((sum, line) => sum + line.length + 1, 0);
  const bytes = Buffer.alloc(total, NEWLINE);
  let offset = 0;
  for (const line of lines) offset += bytes.write(line, offset, "latin1") + 1;
  return bytes;
}

async function readRange(file: FileHandle, start: number, end: number): Promise<Buffer> {
  const bytes = Buffer.alloc(end - start);
  for (let filled = 0; filled < bytes.length;) {
    const { bytesRead } = await file.read(bytes, filled, bytes.length - filled, start + filled);
    if (bytesRead === 0) throw new Error("the input became shorter while it was being read");
    filled += bytesRead;
  }
  return bytes;
}

/** Where the first line that starts in a range of the file starts, if any does. */
async function firstLineStart(file: FileHandle, start: number, end: number): Promise<number | undefined> {
  if (start === 0) return 0;
  for (let position = start - 1; position < end - 1; position += BLOCK_BYTES) {
    const block = await readRange(file, position, Math.min(position + BLOCK_BYTES, end - 1));
    const newline = block.indexOf(NEWLINE);
    if (newline >= 0) return position + newline + 1;
  }
  return undefined;
}

/** The lines that start in this rank's even share of the file's bytes. */
async function readShare(world: Communicator, path: string): Promise<string[]> {
  const input = await stat(path);
  if (!input.isFile()) throw new Error(`${path} is not a regular file, so ranks cannot read it in shares`);
  const ranksNeeded = Math.ceil(input.size / MAX_SHARE_BYTES);
  if (world.size < ranksNeeded) throw new Error(`${path} is large: use at least ${ranksNeeded} ranks`);

  const file = await open(path);
  try {
    const block = blockRange(input.size, world);
    const start = await firstLineStart(file, block.start, block.end);
    const starts = await world.allgather(start);
    if (start === undefined) return [];
    const end = starts.slice(world.rank + 1).find((next) => next !== undefined) ?? input.size;
    return toLines(await readRange(file, start, end));
  } finally {
    await file.close();
  }
}

/** How many bytes of its sorted lines this rank owes each rank. */
async function partition(world: Communicator, lines: readonly string[]): Promise<number[]> {
  const sampleCount = Math.min(lines.length, SAMPLES_PER_RANK);
  const ownSamples = Array.from({ length: sampleCount }, (_, sample): Key => {
    const index = Math.floor((sample * lines.length) / sampleCount);
    return [lines[index]!.slice(0, MAX_SAMPLE_LENGTH), world.rank, index];
  });
  const samples = (await world.allgather(ownSamples)).flat().sort(compareKeys);
  const firstKeyOf = (rank: number): Key => samples[Math.floor((rank * samples.length) / world.size)]!;

  const counts = Array<number>(world.size).fill(0);
  let owner = 0;
  for (const [index, line] of lines.entries()) {
    const key: Key = [line, world.rank, index];
    while (owner + 1 < world.size && compareKeys(key, firstKeyOf(owner + 1)) >= 0) owner++;
    counts[owner]! += line.length + 1;
  }
  return counts;
}

async function main(world: Communicator): Promise<void> {
  const [input, output, ...extra] = process.argv.slice(2);
  if (input === undefined || output === undefined || extra.length > 0) {
    throw new Error("usage: rankwire run -n N sort.ts IN OUT");
  }
  const ownLines = (await readShare(world, input)).sort();
  const counts = await partition(world, ownLines);
  const { data } = await world.alltoallv(toBytes(ownLines), { counts });
  // What arrives is one sorted run from each rank, and the built-in sort merges runs.
  const lines = toLines(data).sort();
  await writeInOrder(world, output, toBytes(lines));

  const total = await world.reduce(lines.length, "sum", { root: 0 });
  if (total !== undefined) console.log(`sorted ${total} lines into ${output}`);
}

// A TypeError is a bug. Any other error is about the input or a file, and a thrown string is reported with no stack.
await run((world) =>
  main(world).catch((error: unknown) => {
    throw error instanceof Error && !(error instanceof TypeError) ? error.message : error;
  }),
);
