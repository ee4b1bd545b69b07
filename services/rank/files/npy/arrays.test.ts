import { execFileSync } from "node:child_process";
import { promises, readdirSync, readFileSync, truncateSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { datatype } from "../../datatypes";
import { program, rankwire, scratchFolder } from "../../../../test/support/launch";
import { describeWithNumpy, python } from "../../../../test/support/numpy";
import { runWorld } from "../../../../test/support/world";
import { readArray, readArrayHeader, writeArray } from "../../api/files/array-files";
import { blockRange } from "../../patterns";

const hex = (array) => Buffer.from(array.buffer, array.byteOffset, array.byteLength).toString("hex");
afterEach(() => jest.restoreAllMocks());

function npy(dict, dataBytes = 0) {
  const length = Buffer.from(Uint16Array.of(dict.length).buffer);
  return Buffer.concat([
    Buffer.from("\x93NUMPY\x01\x00", "latin1"),
    length,
    Buffer.from(dict),
    Buffer.alloc(dataBytes),
  ]);
}

describeWithNumpy("with NumPy", () => {
  const names = "bool int8 uint8 int16 uint16 int32 uint32 int64 uint64 float32 float64 complex64 complex128";
  const dtypes = [...names.split(" "), ...("Float16Array" in globalThis ? ["float16"] : [])];
  let folder, cases;
  beforeAll(() => {
    folder = scratchFolder();
    cases = JSON.parse(
      python(
        folder,
        `
import itertools, warnings
warnings.simplefilter("ignore")
random, cases = np.random.default_rng(1), []
forms = itertools.cycle(itertools.product("CF", "<>", (1, 2, 3)))
for dtype, shape in itertools.product(${JSON.stringify(dtypes)}, [(), (7,), (5, 4), (3, 4, 5), (2, 0, 3)]):
    order, endian, version = next(forms)
    values = random.integers(0, 2 if dtype == "bool" else 100, shape)
    array = np.array(values + 1j * (values + 1) if "complex" in dtype else values).astype(dtype)
    name = f"{len(cases)}.npy"
    with open(name, "wb") as file:
        np.lib.format.write_array(file, array.astype(array.dtype.newbyteorder(endian), order=order), (version, 0))
    np.save("plain-" + name, array)
    boxes = []
    for rank in range(3):
        start = [int(random.integers(0, n // 2 + 1)) for n in shape]
        subshape = [int(random.integers(min(1, n), n - s + 1)) for n, s in zip(shape, start)]
        box = array[tuple(slice(s, s + n) for s, n in zip(start, subshape))]
        boxes.append({"start": start, "subshape": subshape, "hex": box.tobytes().hex()})
    cases.append({"name": name, "dtype": dtype, "shape": shape, "boxes": boxes})
np.save("objects.npy", np.array([{}, 1]))
np.save("records.npy", np.zeros(2, [("shape", "f8"), ("é\\u4e16", "i4")]))
np.save("strings.npy", np.array(["a"]))
np.savez("archive.npz", a=1)
print(json.dumps(cases))`,
      ),
    );
  });

  test("any box is read from every type, order, byte order and version", async () => {
    await runWorld({ size: 3 }, async (world) => {
      for (const { name, dtype, shape, boxes } of cases) {
        const { start, subshape, hex: expected } = boxes[world.rank];
        const { data, ...header } = await readArray(world, join(folder, name), { start, subshape });
        expect([name, header, hex(data)]).toEqual([name, { dtype, shape }, expected]);
      }
    });
  });

  test("what three ranks write in columns, NumPy loads as the array that it saved", async () => {
    await runWorld({ size: 3 }, async (world) => {
      for (const { name } of cases) {
        const { shape, dtype } = await readArrayHeader(world, join(folder, name));
        const { start, end } = blockRange(shape.at(-1) ?? 1, world);
        const box = shape.length
          ? { start: shape.map(() => 0).with(-1, start), subshape: shape.with(-1, end - start) }
          : {};
        const { data } = await readArray(world, join(folder, name), box);
        await writeArray(world, join(folder, `ours-${name}`), start < end ? data : data.subarray(0, 0), {
          shape,
          dtype,
          ...box,
        });
      }
    });
    const check = `
pairs = [(np.load(f"ours-{i}.npy"), np.load(f"plain-{i}.npy")) for i in range(${cases.length})]
print(sum(a.dtype == b.dtype and np.array_equal(a, b) for a, b in pairs))`;
    expect(Number(python(folder, check))).toBe(5 * dtypes.length);
  });

  test.each([
    ["objects.npy", "holds Python objects"],
    ["records.npy", "holds records of named fields"],
    ["strings.npy", "holds strings"],
    ["archive.npz", "is a .npz archive"],
  ])("%s is refused, as it %s", async (name, cause) => {
    await runWorld({ size: 2 }, (world) =>
      expect(readArray(world, join(folder, name))).rejects.toThrow(
        new RegExp(`^MPI_ERR_BAD_FILE.*${name}.*${cause}`),
      ),
    );
  });
});

test("views serve as the block and as `into`, and calls that are not awaited keep their order", async () => {
  const path = join(scratchFolder(), "u.npy");
  await runWorld({ size: 2 }, async (world) => {
    const inner = datatype.subarray({ sizes: [3, 4], subsizes: [1, 2], starts: [1, 1] });
    const own = new Int32Array(12).map((_, index) => 100 * world.rank + index);
    const box = { start: [world.rank, 0], subshape: [1, 2] };
    void writeArray(world, path, inner.over(own), { shape: [2, 2], ...box });
    expect((await readArray(world, path)).data).toEqual(Int32Array.of(5, 6, 105, 106));
    const { data } = await readArray(world, path, { start: [1, 0], into: inner.over(new Int32Array(12)) });
    expect([...data]).toEqual([0, 0, 0, 0, 0, 105, 106, 0, 0, 0, 0, 0]);
    for (const [options, message] of [
      [{ into: new Float32Array(4) }, /^MPI_ERR_TYPE.*holds int32/],
      [{ into: new Int32Array(4 - world.rank) }, /^MPI_ERR_TRUNCATE.*rank 1/],
      [{ start: [world.rank, 0], subshape: [2, 2] }, /^MPI_ERR_ARG.*rank 1.*must fit in the shape \[2, 2\]/],
      [{ start: [0] }, /^MPI_ERR_DIMS/],
    ])
      await expect(readArray(world, path, options)).rejects.toThrow(message);
  });
});

test("a file cut at any length is called truncated, and other damage is named", async () => {
  const path = join(scratchFolder(), "u.npy");
  await runWorld({ size: 1 }, async (world) => {
    await writeArray(world, path, Int16Array.of(1, 2), { shape: [2] });
    for (const length of [131, 128, 127, 11, 9, 3, 0]) {
      truncateSync(path, length);
      await expect(readArray(world, path)).rejects.toThrow(`is truncated: it has ${length} bytes`);
    }
    for (const [contents, cause] of [
      ["1,2,3\n4,5,6\n", "is not a .npy file"],
      [npy("{}  ").fill(4, 6, 7), "version 4.0"],
      [npy("{'descr': '<f8', 'fortran_order': False, 'shape': (-1,)}"), "damaged header"],
      [npy("{'descr': '<f8', 'fortran_order': False, 'shape': (1,,2)}"), "damaged header"],
      [npy(`{'descr': '<f8', 'fortran_order': True, 'shape': (${"1,".repeat(65)})}`, 8), "65 dimensions"],
      [npy("{'descr': '<f8', 'shape': (1,)}", 8), "damaged header"],
      [npy("{'descr': '<f8', 'fortran_order': False, 'shape': (4294967296, 4294967296)}"), "truncated"],
    ]) {
      writeFileSync(path, contents);
      await expect(readArray(world, path)).rejects.toThrow(new RegExp(`^MPI_ERR_BAD_FILE.*${cause}`));
    }
  });
});

test("another writer's header is read, and so is a box beyond 4 GiB", async () => {
  const path = join(scratchFolder(), "u.npy");
  const header = npy(`{"shape":(3L, 2147483648L),"fortran_order":False,"descr":"<u2"}`);
  const handle = await promises.open(path, "w");
  await handle.write(header);
  await handle
    .write(Uint8Array.of(7, 0, 8, 0), 0, 4, header.length + 3 * 2 ** 32 - 4)
    .finally(() => handle.close());
  await runWorld({ size: 2 }, async (world) => {
    const { data, shape } = await readArray(world, path, { start: [0, 2 ** 31 - 2] });
    expect([shape, data]).toEqual([[3, 2 ** 31], Uint16Array.of(0, 0, 0, 0, 7, 8)]);
  });
});

test("a mistake or a full disk fails on all ranks, names its cause, and leaves the old file", async () => {
  const folder = scratchFolder({ "u.npy": "kept" });
  const handle = await promises.open(join(folder, "u.npy"));
  await handle.close();
  const full = Object.assign(new Error("no space left"), { code: "ENOSPC" });
  jest.spyOn(Object.getPrototypeOf(handle), "write").mockRejectedValueOnce(full);
  await runWorld({ size: 2 }, async (world) => {
    const top = { shape: [4, 4], start: [0, 0], subshape: [2, 4] };
    for (const [length, second, message] of [
      [8, { start: [1, 0] }, /^MPI_ERR_ARG.*ranks 0 and 1 overlap at \[1, 0\]/],
      [6, { subshape: [2, 3] }, /^MPI_ERR_ARG.*gap.*no rank has the element \[2, 3\]/],
      [0, { start: undefined, subshape: undefined }, /no rank has the element \[2, 0\]/],
      [7, {}, /^MPI_ERR_COUNT.*rank 1.*the block has 7 elements/],
      [8, { shape: [5, 4] }, /^MPI_ERR_NOT_SAME.*\[4, 4\].*\[5, 4\]/],
      [8, { dtype: "complex64" }, /^MPI_ERR_TYPE.*"float64" or "complex128"/],
      [8, { order: "F" }, /"order" is not an option/],
      [8, {}, /^MPI_ERR_NO_SPACE/],
    ]) {
      const [block, options] = world.rank === 0 ? [8, top] : [length, { ...top, start: [2, 0], ...second }];
      await expect(
        writeArray(world, join(folder, "u.npy"), new Float64Array(block), options),
      ).rejects.toThrow(message);
    }
    await world.barrier();
  });
  expect([readdirSync(folder), readFileSync(join(folder, "u.npy"), "utf8")]).toEqual([["u.npy"], "kept"]);
});

test("a named pipe is refused, and not waited for", async () => {
  const path = join(scratchFolder(), "pipe");
  execFileSync("mkfifo", [path]);
  await runWorld({ size: 2 }, async (world) => {
    const box = { shape: [2], start: [world.rank], subshape: [1] };
    await expect(writeArray(world, path, Int8Array.of(1), box)).rejects.toThrow(
      /^MPI_ERR_BAD_FILE.*not a regular file/,
    );
  });
});

test("a rank that is killed as it writes leaves the old file", async () => {
  const cwd = scratchFolder({
    "u.npy": "kept",
    "main.mjs": `import { open } from "node:fs/promises";
      import { writeArray } from "rankwire";
      ${program(`
        const handle = await open("u.npy");
        if (world.rank === 1) Object.getPrototypeOf(handle).write = () => process.kill(process.pid, "SIGKILL");
        const box = { shape: [2, 2 ** 20], start: [world.rank, 0], subshape: [1, 2 ** 20] };
        await writeArray(world, "u.npy", new Float64Array(2 ** 20), box);`)}`,
  });
  const { stderr } = await rankwire(["run", "-n", "2", "main.mjs"], { cwd });
  expect(stderr).toMatch(/rank 1 .*SIGKILL/);
  expect(readFileSync(join(cwd, "u.npy"), "utf8")).toBe("kept");
});
