import { readFileSync } from "node:fs";
import { join } from "node:path";
import { scratchFolder } from "../../../test/support/launch";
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
