import { cpSync, writeFileSync } from "node:fs";
import { join, relative } from "node:path";
import { scratchFolder } from "../../test/support/launch";
import { replay } from "./replay";

const platform = { latency: 1, bandwidth: 100, speed: 10 };

function play(files, names = Object.keys(files)) {
  const folder = scratchFolder(files);
  return replay(
    names.map((name) => join(folder, name)),
    { platform },
  );
}

// Long enough to span several blocks. A round takes 2 + (1 + 8) + (1 + 1) seconds.
const ROUNDS = 700;
const rounds = (...lines) => Array(ROUNDS).fill(lines).flat();
const FIRST = ["0 init 1", ...rounds("0 compute 2e1", "0 send 1 4 100", "0 irecv 1 0 25 1", "0 wait 1 0 0")];
const SECOND = ["1 init", ...rounds("1 recv 0 4 1e2 0", "1 isend 0 0 25 1", "1 waitall"), "1 finalize"];
const WHOLE = [...FIRST, ...SECOND].join("\n");

test.each([
  ["one file", { t: WHOLE }],
  ["interleaved lines", { t: FIRST.flatMap((line, index) => [line, SECOND[index] ?? "# none"]).join("\n") }],
  ["a file for each rank", { b: SECOND.join("\n"), a: FIRST.join("\n") }],
  [
    "a list",
    { list: "# files\r\nsub/a\r\nsub/b\r\n", "sub/a": FIRST.join("\n"), "sub/b": SECOND.join("\n") },
    ["list"],
  ],
  [
    "a BOM, CRLF, tabs and capitals",
    { t: `\ufeff${WHOLE.toUpperCase().replaceAll(" ", "\t").replaceAll("\n", " \r\n\r\n")}` },
  ],
  ["CR alone", { t: WHOLE.replaceAll("\n", "\r") }],
  ["UTF-16", { t: Buffer.from(`\ufeff${WHOLE}`, "utf16le") }],
])("a trace as %s", async (_name, files, names = Object.keys(files)) => {
  expect((await play(files, names)).seconds).toBeCloseTo(13 * ROUNDS, 6);
});

test.each([
  ["sleep 3", 3],
  ["barrier", 1],
  ["bcast 25 1 1", 2],
  ["reduce 100 30 1", 5],
  ["allreduce 25 10 5", 3],
  ["scan 100 0", 2],
  ["exscan 100 0", 2],
  ["gather 100 100 1", 2],
  ["scatter 50 50 0 3 3", 2],
  ["allgather 100 100", 2],
  ["alltoall 25 25 1 1", 2],
  ["gatherv 100 100 100", 2],
  ["scatterv 100 100 100 1", 2],
  ["reducescatter 100 100 10", 3],
  ["sendRecv 100 PEER 100 PEER 6 6", 2],
])("two ranks that do %s take %d s", async (action, seconds) => {
  const t = [0, 1].map((rank) => `${rank} ${action.replaceAll("PEER", 1 - rank)}`).join("\n");
  expect((await play({ t })).seconds).toBeCloseTo(seconds, 6);
});

test("a file counts once however it is named, and a copied list means the copied files", async () => {
  const first = scratchFolder({ "rank-0.txt": "0 sleep 1", "rank-1.txt": "1 sleep 2" });
  const all = (folder) => ["rank-0.txt", "rank-1.txt", "trace.txt"].map((name) => join(folder, name));
  writeFileSync(all(first)[2], all(first).slice(0, 2).join("\n"));
  const copy = scratchFolder();
  cpSync(first, copy, { recursive: true });
  writeFileSync(all(first)[1], "1 sleep 5");
  expect(await replay(all(relative(process.cwd(), first)))).toMatchObject({ actions: 2, seconds: 5 });
  expect(await replay(all(copy))).toMatchObject({ actions: 2, seconds: 2 });
  expect(await replay(all(copy).slice(2))).toMatchObject({ actions: 2, seconds: 2 });
});

test.each([
  ["C++ bool", 51, 1],
  ["C++ float complex", 52, 8],
  ["C++ double complex", 53, 16],
  ["C++ long double complex", 54, 32],
  ["MPI_COUNT", 59, 8],
])("%s, type %d, takes %d bytes", async (_name, type, bytes) => {
  const t = `0 send 1 0 100 ${type}\n1 recv 0 0 100 ${type}`;
  expect((await play({ t })).seconds).toBeCloseTo(1 + bytes, 6);
});

test("a message of a terabyte needs no memory", async () => {
  expect((await play({ t: "0 send 1 0 1e12\n1 recv 0 0 1e12" })).seconds).toBe(1e10 + 1);
});

test.each([
  ["0 sned 1 0 8", /t:3: expected one of the actions init, /],
  [
    "0 send 1 0",
    /t:3: expected the count to be a whole number, at least 0, but found nothing \(rank send destination/,
  ],
  ["0 send 2 0 8", /t:3: expected the destination to be a whole number from 0 to 1, but found "2"/],
  ["0 compute 1,5", /t:3: expected the flops to be a number/],
  ["0 barrier now", /t:3: expected the end of the line/],
  ["0 bcast 1 0 99", /t:3: expected the type/],
  ["0 wait 1 0 3", /t:3: expected an earlier isend or irecv/],
  ["send 1 0 8", /t:3: expected "rank action arguments"/],
  ["0 recv 1 0 8\n0 bogus", /t:4: expected one of the actions/],
  ["3 init", /no line for rank 2/],
])("%j is refused", async (line, message) => {
  await expect(play({ t: `1 init\n\n${line}\n0 finalize` })).rejects.toThrow(message);
});

test("an unmatched receive is explained", async () => {
  await expect(play({ t: "0 recv 1 5 8\n1 send 0 4 8" })).rejects.toThrow(
    /rank 0 is stuck at .*t:1 "0 recv 1 5 8"\n.*from rank 1 with tag 5 has no matching send; rank 1 has come to the end.*\n.*from rank 1 with tag 4/,
  );
});
