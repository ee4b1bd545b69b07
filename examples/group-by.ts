// Groups the records in a folder of JSON-lines files, which may be gzipped and far larger than memory. A
// shuffle sends each record to the rank that owns its key, and adds up those of one key on the way. So a rank holds
// only one batch of lines and its own groups.
//
//   rankwire run -n 4 group-by.ts FOLDER OUT.jsonl --by FIELD [--sum FIELD]
import { readdir } from "node:fs/promises";
import { join, resolve } from "node:path";
import { parseArgs } from "node:util";
import { type Communicator, type LineBatch, readLines, run, shuffle, writeInOrder } from "rankwire";

interface Group {
  count: number;
  sum: number;
}

function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** Each record as a group of one, by its key's JSON, which tells 1 from "1". */
async function* groupsIn(
  { path, lines, lineNumber }: LineBatch,
  by: string,
  summed: string | undefined,
): AsyncGenerator<[string, Group]> {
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
      yield [JSON.stringify(key), { count: 1, sum: amount }];
    } catch (error) {
      throw new Error(
        `${path}, line ${await lineNumber(index)}: ${error instanceof Error ? error.message : ""}`,
      );
    }
  }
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

  async function* records(by: string): AsyncGenerator<[string, Group]> {
    for await (const batch of readLines(world, paths)) yield* groupsIn(batch, by, values.sum);
  }
  const combine = (a: Group, b: Group): Group => ({ count: a.count + b.count, sum: a.sum + b.sum });
  const rows: string[] = [];
  for await (const groups of shuffle(world, records(values.by), { combine })) {
    for (const [key, { count, sum }] of groups)
      rows.push(
        `{"key":${key},"count":${count}${values.sum === undefined ? "" : `,"sum":${JSON.stringify(sum)}`}}\n`,
      );
  }

  await writeInOrder(world, out, rows.sort().join(""));
  const total = await world.reduce(rows.length, "sum", { root: 0 });
  if (total !== undefined) console.log(`wrote ${total} groups to ${out}; files: ${paths.length}`);
}

// A TypeError is a bug. Any other error is about the input or a file, and a thrown string is reported with no stack.
await run((world) =>
  main(world).catch((error: unknown) => {
    throw error instanceof Error && !(error instanceof TypeError) ? error.message : error;
  }),
);
