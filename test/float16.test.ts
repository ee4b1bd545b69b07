// The suites of messages, kernels, datatypes and windows take Float16Array as one more type where Node has it.
import { status } from "@grpc/grpc-js";
import { elementTypeNamed } from "../lib/element-types";
import { ArraySink } from "../lib/payload";
import { failure, startGateways } from "./support/gateways";
import { runWorld } from "./support/world";

// 1.5 and -2 in IEEE 754's binary16, little-endian.
const RAW = { raw: { type: "ELEMENT_TYPE_FLOAT16", data: Buffer.from("003e00c0", "hex") } };

if ("Float16Array" in globalThis) {
  test("it is reduced, nested in values and accumulated in windows", async () => {
    const results = await runWorld({ size: 3 }, async (world) => {
      const own = Float16Array.of(world.rank + 0.5, -world.rank);
      const sums = await world.allreduce(new Float16Array(100_000).fill(own[0]), "sum");
      const { value, index } = await world.allreduce(
        { value: own, index: Int32Array.of(world.rank, world.rank) },
        "maxloc",
      );
      const { nested } = await world.bcast({ nested: own }, { root: 2 });
      const window = await world.allocateWindow(Float16Array, 2);
      await window.fence();
      await window.accumulate(own, "sum", { target: 1 });
      await window.fence();
      const total = await window.get({ target: 1, count: 2 });
      await window.fence();
      await window.free();
      return { sums: new Set(sums), value, index, nested, total };
    });
    for (const result of results) {
      expect(result).toEqual({
        sums: new Set([4.5]),
        value: Float16Array.of(2.5, -0),
        index: Int32Array.of(2, 0),
        nested: Float16Array.of(2.5, -2),
        total: Float16Array.of(4.5, -3),
      });
    }
  });

  test("a gRPC client sends and receives it raw, or as a list that is rounded", async () => {
    const { ranks, worlds } = await startGateways(2);
    await ranks[0]("Send", { dest: 1, data: RAW });
    expect((await worlds[1].recv()).data).toEqual(Float16Array.of(1.5, -2));
    await ranks[0]("Send", { dest: 1, data: { float16: { values: [2049, NaN, 1e5] } } });
    expect((await ranks[1]("Recv")).data).toEqual({ float16: { values: [2048, NaN, Infinity] } });
    await worlds[0].send(Float16Array.of(1.5, -2), { dest: 1 });
    expect((await ranks[1]("Recv", { options: { encoding: "ENCODING_RAW" } })).data).toEqual(RAW);
  });
} else {
  test("a Node without it refuses such a message, and says which Node has it", async () => {
    const { id } = elementTypeNamed("Float16Array");
    expect(() => new ArraySink().open(id, 4)).toThrow(/^MPI_ERR_TYPE: .* has no Float16Array: .*Node 24/);
    expect(() => new ArraySink(new Uint8Array(4)).open(id, 4)).toThrow("the message is a Float16Array");
    const { ranks, all } = await startGateways(1);
    const refusal = failure(status.INVALID_ARGUMENT, "MPI_ERR_TYPE");
    await expect(ranks[0]("Send", { dest: 0, data: RAW })).rejects.toMatchObject(refusal);
    await expect(all("AllocateWindow", { type: RAW.raw.type, length: 1 })).rejects.toMatchObject(refusal);
  });
}
