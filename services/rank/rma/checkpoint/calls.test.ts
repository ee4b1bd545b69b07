import {
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  rmSync,
  truncateSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { describeOnBothStores, failureOf } from "../../../../test/support/windows";

describeOnBothStores("checkpoints", (runWorld) => {
  let root, folder;
  beforeEach(() => (folder = join((root = mkdtempSync(join(tmpdir(), "rankwire-"))), "a b", "checkpoint")));
  afterEach(() => rmSync(root, { recursive: true }));

  /** A job of three ranks, where rank r's part is r copies of `value`. */
  const inJob = (value, body, size = 3) =>
    runWorld({ size }, async (world) => {
      const win = await world.createWindow(new BigInt64Array(world.rank).fill(value));
      const result = await body(win, world);
      await win.free();
      return result;
    });
  const save = (value) => inJob(value, (win) => win.save(folder, { state: { step: value } }));
  const restored = () => inJob(0n, async (win) => [await win.restore(folder), ...win.local]);
  const saved = (value) => [[{ step: value }], [{ step: value }, value], [{ step: value }, value, value]];
  const partsFolder = () => readdirSync(folder).find((name) => name.startsWith("parts-"));
  const partPath = () => join(folder, partsFolder(), "rank-2.bin");
  const manifestPath = () => join(folder, "manifest.json");
  const editManifest = (edit) => writeFileSync(manifestPath(), edit(readFileSync(manifestPath(), "utf8")));

  test("a later job gets the newest checkpoint and its state, and the older one is removed", async () => {
    await save(1n);
    await save(2n ** 62n + 1n);
    expect(await restored()).toEqual(saved(2n ** 62n + 1n));
    expect(readdirSync(folder)).toHaveLength(2);
  });

  test("it holds unpublished stores and other ranks' puts, and the fence epoch goes on", async () => {
    await inJob(0n, async (win, world) => {
      if (world.rank === 0) await win.withLock(2, () => win.put(BigInt64Array.of(5n), { target: 2 }));
      await win.fence();
      if (world.rank === 2) win.local[1] = 6n;
      const saving = win.save(folder);
      expect(await failureOf(win.fence())).toMatch("is busy with save(): await save() first");
      await saving;
      await win.put(BigInt64Array.of(9n), { target: 1 });
      await win.fence();
    });
    expect(await restored()).toEqual([[undefined], [undefined, 0n], [undefined, 5n, 6n]]);
  });

  test("a part of several pieces comes back exactly", async () => {
    const ramp = new Float64Array(1_200_001).map((_, index) => index / 3);
    await runWorld({ size: 1 }, async (world) => {
      const [source, copy] = [
        await world.createWindow(ramp),
        await world.allocateWindow(Float64Array, ramp.length),
      ];
      await source.save(folder);
      await copy.restore(folder);
      const back = await copy.withLock(0, () => copy.get({ target: 0 }));
      expect(Buffer.from(back.buffer).equals(Buffer.from(ramp.buffer))).toBe(true);
      await Promise.all([source.free(), copy.free()]);
    });
  });

  test.each([
    [
      "a changed part",
      () => writeFileSync(partPath(), Buffer.alloc(16)),
      /rank-2\.bin does not match its checksum/,
    ],
    ["a short part", () => truncateSync(partPath(), 9), /rank-2\.bin has 9 bytes in place of 16/],
    ["a missing part", () => rmSync(partPath()), /rank-2\.bin is missing/],
    ["a short manifest", () => truncateSync(manifestPath(), 50), /manifest\.json is cut short/],
    [
      "a changed manifest",
      () => editManifest((text) => text.replace('"length": 2', '"length": 3')),
      /manifest\.json does not match/,
    ],
    [
      "a manifest without parts",
      () => editManifest((text) => text.replace('"parts"', '"p"')),
      /manifest\.json does not match/,
    ],
    [
      "a later version",
      () => editManifest((text) => text.replace('"version": 1', '"version": 2')),
      /has version 2, but/,
    ],
    ["another program's manifest", () => editManifest(() => "null"), /is not a Rankwire checkpoint/],
    ["no manifest", () => rmSync(manifestPath()), /^MPI_ERR_NO_SUCH_FILE.*half-written checkpoint parts-/],
    [
      "no folder",
      () => rmSync(folder, { recursive: true }),
      /^MPI_ERR_NO_SUCH_FILE.*checkpoint holds no checkpoint/,
    ],
  ])("%s is refused by name on every rank, and the window stays as it was", async (_, damage, expected) => {
    await save(1n);
    damage();
    await inJob(7n, async (win, world) => {
      expect(await failureOf(win.restore(folder))).toMatch(expected);
      await win.fence();
      expect([...win.local]).toEqual(new Array(world.rank).fill(7n));
    });
  });

  test("a window of another shape is refused", async () => {
    await save(1n);
    await inJob(
      0n,
      async (win) =>
        expect(await failureOf(win.restore(folder))).toMatch("has 3 ranks, but world.window0 has 2"),
      2,
    );
  });

  describe("with redistribute", () => {
    /** Part r has `lengths[r]` elements, which count on from the part before. */
    const counting = (lengths, rank) => {
      const first = lengths.slice(0, rank).reduce((sum, length) => sum + length, 1);
      return Int32Array.from({ length: lengths[rank] }, (_, index) => first + index);
    };
    const saveCounting = (lengths) =>
      runWorld({ size: lengths.length }, async (world) => {
        await using win = await world.createWindow(counting(lengths, world.rank));
        await win.save(folder, { state: "kept" });
      });

    test.each([[[12]], [[1, 11]], [[4, 4, 4]], [[0, 2, 7, 0, 3]]])(
      "parts of 5, 0 and 7 become %j",
      async (lengths) => {
        await saveCounting([5, 0, 7]);
        await runWorld({ size: lengths.length }, async (world) => {
          await using win = await world.createWindow(new Int32Array(lengths[world.rank]));
          expect(await failureOf(win.restore(folder))).toMatch("or pass `redistribute: true`");
          expect(await win.restore(folder, { redistribute: true })).toBe("kept");
          expect(win.local).toEqual(counting(lengths, world.rank));
        });
      },
    );

    test("another total, or damage to any part, is refused before anything is loaded", async () => {
      await saveCounting([5, 0, 7]);
      writeFileSync(partPath(), Buffer.alloc(28));
      await runWorld({ size: 2 }, async (world) => {
        for (const [length, message] of [
          [5, /has 12 elements in all, but .* has 10/],
          [6, /rank-2\.bin does not match its checksum/],
        ]) {
          await using win = await world.createWindow(new Int32Array(length));
          expect(await failureOf(win.restore(folder, { redistribute: true }))).toMatch(message);
          await win.fence();
          expect(win.local).toEqual(new Int32Array(length));
        }
      });
    });
  });

  test("a manifest with a BOM and CRLF is the same manifest", async () => {
    await save(1n);
    editManifest((text) => `\uFEFF${text.replaceAll("\n", "\r\n")}`);
    expect(await restored()).toEqual(saved(1n));
  });

  test("a save that fails on one rank fails on all, and the previous checkpoint stays whole", async () => {
    await save(1n);
    await inJob(2n, async (win, world) => {
      const failure = await failureOf(win.save(world.rank === 1 ? join(root, "unshared") : folder));
      expect(failure).toMatch(/^MPI_ERR_IO: save failed on rank 1.*a folder that all ranks share/);
    });
    expect(await restored()).toEqual(saved(1n));
    expect(readdirSync(folder)).toHaveLength(2);
  });

  test("what a killed save left is ignored, and the next save removes it", async () => {
    await save(1n);
    mkdirSync(join(folder, "parts-0123456789abcdef"));
    writeFileSync(join(folder, "parts-0123456789abcdef", "rank-1.bin"), "half");
    writeFileSync(join(folder, "notes.txt"), "mine");
    expect(await restored()).toEqual(saved(1n));
    await save(2n);
    expect(readdirSync(folder).sort()).toEqual(["manifest.json", "notes.txt", partsFolder()]);
  });

  test("another program's manifest.json is not replaced", async () => {
    writeFileSync(join(root, "manifest.json"), "{}");
    await inJob(1n, async (win) => expect(await failureOf(win.save(root))).toMatch("save to another folder"));
    expect(readFileSync(join(root, "manifest.json"), "utf8")).toBe("{}");
  });
});
