import { chmodSync, lstatSync, promises, readdirSync, readFileSync, statSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { program, rankwire, scratchFolder } from "../../../test/support/launch";
import { runWorld } from "../../../test/support/world";
import { writeInOrder } from "./write-in-order";

test.each([1, 4])("the pieces of %d ranks replace a file or add to it", async (size) => {
  const path = join(scratchFolder({ out: "an older and much longer result" }), "out");
  const pieces = ["é\n", "", Buffer.from("xaby").subarray(1, 3), Uint16Array.of(0x6463)];
  const first = ["é\n", "", "ab", "cd"].slice(0, size).join("");
  await runWorld({ size }, async (world) => {
    await Promise.all([writeInOrder(world, path, pieces[world.rank]), world.barrier()]);
    expect(readFileSync(path, "utf8")).toBe(first);
    await writeInOrder(world, path, String(world.rank), { append: true });
    expect(readFileSync(path, "utf8")).toBe(first + "0123".slice(0, size));
  });
});

test("a mistake fails on all ranks, before the file is touched", async () => {
  const path = join(scratchFolder({ out: "kept" }), "out");
  await runWorld({ size: 3 }, async (world) => {
    await expect(writeInOrder(world, `${path}s/out`, "a")).rejects.toThrow(/^MPI_ERR_NO_SUCH_FILE: rank 0/);
    await expect(writeInOrder(world, path, "a", { append: world.rank === 1 })).rejects.toThrow(
      /^MPI_ERR_NOT_SAME/,
    );
    await expect(writeInOrder(world, path, [1])).rejects.toThrow(/^MPI_ERR_TYPE/);
    await world.barrier();
  });
  expect(readFileSync(path, "utf8")).toBe("kept");
});

test("a file keeps its mode, a link stays a link, and nothing else is left", async () => {
  const long = "é".repeat(127);
  const folder = scratchFolder({ "data/out": "old", [long]: "old" });
  const at = (name) => join(folder, name);
  chmodSync(at("data/out"), 0o640);
  symlinkSync("data/out", at("link"));
  symlinkSync("data/new", at("dangling"));
  await runWorld({ size: 2 }, async (world) => {
    for (const name of ["link", "dangling", long]) await writeInOrder(world, at(name), String(world.rank));
    await expect(writeInOrder(world, at("data"), "a")).rejects.toThrow(/EISDIR/);
  });
  expect(["data/out", "data/new", long].map((name) => readFileSync(at(name), "utf8"))).toEqual([
    "01",
    "01",
    "01",
  ]);
  expect([lstatSync(at("link")).isSymbolicLink(), statSync(at("data/out")).mode & 0o777]).toEqual([
    true,
    0o640,
  ]);
  expect(readdirSync(folder, { recursive: true }).sort()).toEqual([
    "dangling",
    "data",
    "data/new",
    "data/out",
    "link",
    long,
  ]);
});

test.each([false, true])("a disk that fills up leaves the file as it was, with append %s", async (append) => {
  const folder = scratchFolder({ out: "kept" });
  const handle = await promises.open(join(folder, "out"));
  await handle.close();
  const full = Object.assign(new Error("no space left"), { code: "ENOSPC" });
  const write = jest.spyOn(Object.getPrototypeOf(handle), "write").mockRejectedValueOnce(full);
  await runWorld({ size: 3 }, async (world) => {
    await expect(writeInOrder(world, join(folder, "out"), "new", { append })).rejects.toThrow(
      "no space left",
    );
  }).finally(() => write.mockRestore());
  expect([readdirSync(folder), readFileSync(join(folder, "out"), "utf8")]).toEqual([["out"], "kept"]);
});

test("a rank that is killed as it writes leaves the old file", async () => {
  const cwd = scratchFolder({
    out: "kept",
    "main.mjs": `import { open } from "node:fs/promises";
      import { writeInOrder } from "rankwire";
      ${program(`
        const handle = await open("out");
        if (world.rank === 1) Object.getPrototypeOf(handle).write = () => process.kill(process.pid, "SIGKILL");
        await writeInOrder(world, "out", "new");`)}`,
  });
  const { stderr } = await rankwire(["run", "-n", "2", "main.mjs"], { cwd });
  expect(stderr).toMatch(/rank 1 .*SIGKILL/);
  expect(readFileSync(join(cwd, "out"), "utf8")).toBe("kept");
});
