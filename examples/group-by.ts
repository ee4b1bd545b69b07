// Groups the records in a folder of JSON-lines files, which may be gzipped and far larger than memory. In each
// round a rank sums up one batch of its share, and sends each group to the rank that owns the key. So a rank holds
// only one batch and its own groups.
//
//   rankwire run -n 4 group-by.ts FOLDER OUT.jsonl --by FIELD [--sum FIELD]
import { readdir } from "node:fs/promises";
import { join, resolve } from "node:path";
import { parseArgs } from "node:util";
import { crc32 } from "node:zlib";
import { type Communicator, type LineBatch, readLines, run, writeInOrder } from "rankwire";

/** By the key's JSON, which tells 1 from "1". */
type Groups = Map<string, { count: number; sum: number }>;

function add(groups: Groups, key: string, count: number, sum: number): void {
  const group = groups.get(key);
  if (group === undefined) return void groups.set(key, { count, sum });
  group.count += count;
  group.sum += sum;
}

function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

async function sumUp(
  { path, lines, lineNumber }: LineBatch,
  by: string,
  summed: string | undefined,
): Promise<Groups> {
  const groups: Groups = new Map();
  for (const [index, line] of lines.entries()) {
    // This also drops the byte order mark that joining files leaves in the middle.
    const text = line.trim();
    if (text === "") continue;
    try {
      const record: unknown = JSON.parse(text);
      if (!isRecord(record)) throw new Error("expected one JSON object");
      if (!Object.hasOwn(record, by))
        throw new Error(`no field "${by}" among ${Object.keys(record).join(", ")}`);
      const key = record[by];
      if (Number.isInteger(key) && !Number.isSafeInteger(key))
        throw new Error(`"${by}" loses digits: write it as a string`);
      const amount = summed === undefined || record[summed] === null ? 0 : record[summed];
      if (typeof amount !== "number")
        throw new Error(`"${summed!}" is ${JSON.stringify(amount)}, not a number`);
      add(groups, JSON.stringify(key), 1, amount);
    } catch (error) {
      throw new Error(
        `${path}, line ${await lineNumber(index)}: ${error instanceof Error ? error.message : ""}`,
      );
    }
  }
  return groups;
}

async function main(world: Communicator): Promise<void> {
  const { values, positionals } = parseArgs({
    allowPositionals: true,
    options: { by: { type: "string" }, sum: { type: "string" } },
  });
  const [folder, out] = positionals;
  if (folder === undefined || out === undefined || values.by === undefined)
    throw new Error("usage: rankwire run -n N group-by.ts FOLDER OUT.jsonl --by FIELD [--sum FIELD]");
  const paths = (await readdir(folder, { recursive: true }))
    .filter((name) => /(^|[/\\])[^./\\][^/\\]*\.(jsonl|ndjson|json)(\.gz)?$/i.test(name))
    .map((name) => join(folder, name))
    .filter((path) => resolve(path) !== resolve(out))
    .sort();
  if (paths.length === 0) throw new Error(`${folder} has no .jsonl, .ndjson or .json file, plain or .gz`);

  const owned: Groups = new Map();
  let rounds = 0;
  for await (const batch of readLines(world, paths, { lockstep: true })) {
    const parcels = Array.from({ length: world.size }, (): Groups => new Map());
    for (const [key, group] of await sumUp(batch, values.by, values.sum))
      parcels[crc32(key) % world.size]!.set(key, group);
    for (const parcel of await world.alltoall(parcels))
      for (const [key, { count, sum }] of parcel) add(owned, key, count, sum);
    rounds++;
  }

  const rows = [...owned].map(
    ([key, { count, sum }]) =>
      `{"key":${key},"count":${count}${values.sum === undefined ? "" : `,"sum":${JSON.stringify(sum)}`}}\n`,
  );
  await writeInOrder(world, out, rows.sort().join(""));
  const total = await world.reduce(owned.size, "sum", { root: 0 });
  if (total !== undefined)
    console.log(`wrote ${total} groups to ${out}; files: ${paths.length}, rounds: ${rounds}`);
}

// A TypeError is a bug. Any other error is about the input or a file, and a thrown string is reported with no stack.
await run((world) =>
  main(world).catch((error: unknown) => {
    throw error instanceof Error && !(error instanceof TypeError) ? error.message : error;
  }),
);
