import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { readTuningFile } from "./file";
import { formatTuning, parseTuning } from "./format";

const RULES = {
  barrier: [{ algorithm: "tree", ranks: [4, 4], nodes: [1, 2] }],
  allreduce: [
    { algorithm: "tree", bytes: [0, 65536] },
    { algorithm: "ring", bytes: [65537, Infinity] },
  ],
};
const TEXT = formatTuning(RULES, 'a "comment"');

test("rules survive being written and read, one on a line", () => {
  expect(parseTuning(TEXT, "t.json")).toEqual(RULES);
  expect(TEXT).toContain('\n      { "bytes": ["0 B", "64 KiB"], "algorithm": "tree" },\n');
});

test.each([
  ['"tree" },', '"tree" }', /line 10: not JSON/],
  ['"ring" }', "ring }", /line 10: not JSON/],
  ['"version": 1,', '"version": 1,,', /line 2: not JSON/],
  [/\}\n$/, "", /line 12: not JSON/],
  ['"version": 1', '"version": 2', /at version: this rankwire reads 1, not 2/],
  ['"allreduce"', '"allReduce"', /at rules: unknown key "allReduce"; use barrier, /],
  ['"ring"', '"bruck"', /at rules\.allreduce\[1\]\.algorithm: expected one of binomial, .*not "bruck"/],
  ['"64 KiB"', '"64 K"', /at rules\.allreduce\[0\]\.bytes: expected a size/],
  ['"ranks": 4', '"ranks": [8, 4]', /at rules\.barrier\[0\]\.ranks: the range ends before it starts/],
  ['"ranks"', '"size"', /at rules\.barrier\[0\]: unknown key "size"/],
  [/.*/s, "[]", /at the top: expected an object/],
  [/.*/s, "", /line 1: not JSON/],
])("with %s changed to %s, the file is refused by its line or key", (from, to, message) => {
  expect(() => parseTuning(TEXT.replace(from, to), "t.json")).toThrow(message);
});

test("a file saved on Windows reads the same, and a missing one is named", () => {
  const folder = mkdtempSync(join(tmpdir(), "rankwire-test-"));
  const path = join(folder, "t.json");
  expect(() => readTuningFile(path)).toThrow(/^MPI_ERR_NO_SUCH_FILE.*t\.json/);
  for (const encoding of ["utf8", "utf16le"]) {
    writeFileSync(path, `\ufeff${TEXT.replaceAll("\n", "\r\n")}`, encoding);
    expect(readTuningFile(path)).toEqual(RULES);
  }
  rmSync(folder, { recursive: true });
});
