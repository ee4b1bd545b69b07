import { truncateSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import fc from "fast-check";
import { scratchFolder } from "../../../test/support/launch";
import { runWorld } from "../../../test/support/world";
import { readLines } from "./read-lines";

function save(...contents) {
  const folder = scratchFolder({ ...contents });
  return contents.map((_, index) => join(folder, String(index)));
}

async function collect(batches) {
  const rows = [];
  for await (const { path, lines, lineNumber } of batches)
    for (const [index, line] of lines.entries()) rows.push([path, await lineNumber(index), line]);
  return rows;
}

const read = (size, paths, options) =>
  runWorld({ size }, (world) => collect(readLines(world, paths, options)));

const FORMS = {
  plain: (text) => text,
  crlf: (text) => text.replaceAll("\n", "\r\n"),
  bom: (text) => `\uFEFF${text}`,
  cr: (text) => text.replaceAll("\n", "\r"),
  utf16: (text) => Buffer.from(`\uFEFF${text}`, "utf16le"),
  utf16be: (text) => FORMS.utf16(FORMS.crlf(text)).swap16(),
  gzip: (text) => gzipSync(FORMS.bom(text)),
  utf16cr: (text) => FORMS.utf16(FORMS.cr(text)),
  gzipCr: (text) => gzipSync(FORMS.cr(text)),
  // Each byte is a gzip member, which splits the mark, the characters and the CRLFs.
  crumbs: (text) => Buffer.concat([...FORMS.utf16be(text)].map((byte) => gzipSync(Buffer.of(byte)))),
  members: (text) => Buffer.concat(text.split(/(?<=\n)/).map((line) => gzipSync(line))),
};

test("the shares in rank order are the files' lines, however they were saved", async () => {
  const line = fc.string({ unit: fc.constantFrom("a", " ", "é", "😀"), maxLength: 12 });
  const file = fc.record({
    lines: fc.array(line),
    form: fc.constantFrom("plain", ...Object.keys(FORMS)),
    open: fc.boolean(),
  });
  const property = fc.asyncProperty(
    fc.array(file, { maxLength: 4 }),
    fc.integer({ min: 1, max: 7 }),
    fc.integer({ min: 1, max: 60 }),
    async (files, size, batchBytes) => {
      const textOf = ({ lines, open }) =>
        lines.join("\n") + (lines.length === 0 || (open && lines.at(-1)) ? "" : "\n");
      const paths = save(...files.map((file) => FORMS[file.form](textOf(file))));
      const expected = files.flatMap(({ lines }, at) =>
        lines.map((line, index) => [paths[at], index + 1, line]),
      );
      expect((await read(size, paths, { batchBytes })).flat()).toEqual(expected);
    },
  );
  await fc.assert(property, { seed: 1, numRuns: 60 });
});

test.each(Object.keys(FORMS).filter((form) => form !== "crumbs"))(
  "a first line as long as a read of the file changes nothing, as %s",
  async (form) => {
    for (const first of ["x".repeat(2 ** 16 - 1), "x".repeat(200_000)]) {
      const rows = (await read(3, save(FORMS[form](`${first}\n\nb\nc\n`)))).flat();
      expect(rows.map(([, number, line]) => [number, line])).toEqual([
        [1, first],
        [2, ""],
        [3, "b"],
        [4, "c"],
      ]);
    }
  },
);

test("line ends may be mixed, wherever the shares are cut", async () => {
  const text = "a\r\nb\rc\n\r\r\nd\r";
  for (const size of [1, 2, 5, text.length]) {
    const rows = (await read(size, save(text))).flat();
    expect(rows.map(([, number, line]) => number + line)).toEqual(["1a", "2b", "3c", "4", "5", "6d"]);
  }
});

test("shares are even, and a line may be longer than a share", async () => {
  const shares = await read(4, save("123456789\n".repeat(30), "123456789\n".repeat(10)));
  expect(shares.map((share) => share.length)).toEqual([10, 10, 10, 10]);
  const long = "x".repeat(300_000);
  const lines = (await read(4, save(`a\n${long}\nb`)[0])).map((share) => share.map((row) => row[2]));
  expect(lines).toEqual([["a", long], [], [], ["b"]]);
});

test("in lockstep every rank has the same number of bounded batches", async () => {
  const paths = save(gzipSync("123456789\n".repeat(50)));
  const rounds = await runWorld({ size: 3 }, async (world) => {
    const totals = [];
    for await (const { lines } of readLines(world, paths, { batchBytes: 200, lockstep: true }))
      totals.push(await world.allreduce(lines.length, "sum"));
    return totals;
  });
  expect(rounds).toEqual(Array(3).fill([20, 20, 10]));
});

test("a path that is wrong fails on all ranks, and the world stays usable", async () => {
  const [path] = save("a\n");
  await runWorld({ size: 3 }, async (world) => {
    const fails = (paths, message) => expect(collect(readLines(world, paths))).rejects.toThrow(message);
    await fails([path, `${path}-missing`], /^MPI_ERR_NO_SUCH_FILE.*-missing/);
    await fails(join(path, ".."), /^MPI_ERR_BAD_FILE.*pass the files in it/);
    await fails(world.rank === 2 ? [] : path, /^MPI_ERR_NOT_SAME: ranks 0 and 2/);
    expect(() => readLines(world, path, { batchBytes: 0 })).toThrow(/^MPI_ERR_ARG/);
    expect(() => readLines(world, [1])).toThrow(/^MPI_ERR_ARG/);
    await world.barrier();
  });
});

test("damaged files are named, and never read as shorter ones", async () => {
  const [latin, cut] = save(
    Buffer.from("a\nb\nc\nd\ncafé\n", "latin1"),
    gzipSync("a\n".repeat(99)).subarray(0, -6),
  );
  await expect(read(2, latin)).rejects.toThrow(`MPI_ERR_BAD_FILE: line 5 of ${latin} is not UTF-8`);
  expect((await read(2, latin, { encoding: "latin1" })).flat().at(-1)).toEqual([latin, 5, "café"]);
  await expect(read(2, cut)).rejects.toThrow(/^MPI_ERR_IO.*unexpected end of file/);

  await expect(read(1, save(FORMS.utf16("a\nb").subarray(0, -1)))).rejects.toThrow(/not valid for .*utf-16/);

  const paths = save("a\n", "b\nc\n");
  const shrinking = runWorld({ size: 1 }, async (world) => {
    for await (const { path } of readLines(world, paths)) if (path === paths[0]) truncateSync(paths[1], 2);
  });
  await expect(shrinking).rejects.toThrow(/^MPI_ERR_IO.*has become shorter/);
});
