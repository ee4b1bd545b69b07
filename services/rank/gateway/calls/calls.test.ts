import { status } from "@grpc/grpc-js";
import { float64, lone } from "../../../../test/support/clients";
import { failure, startGateways } from "../../../../test/support/gateways";
import { openWindowOf } from "../../api/windows/window";

const data = (...values) => ({ data: float64(...values) });
const blocks = (...values) => ({ blocks: values.map((value) => float64(value)) });
const thrice = (response) => [response, response, response];
const sum = (rank) => ({ op: "OP_SUM", ...data(rank + 1) });
const ragged = (rank) => data(...Array(rank + 1).fill(rank));
const joined = { ...data(0, 1, 1, 2, 2, 2), counts: ["1", "2", "3"] };

test.each([
  ["Barrier", () => ({}), thrice({})],
  ["Bcast", (rank) => ({ root: 1, ...(rank === 1 && data(7)) }), thrice(data(7))],
  ["Reduce", (rank) => ({ ...sum(rank), root: 2 }), [{}, {}, data(6)]],
  ["Allreduce", sum, thrice(data(6))],
  ["Scan", sum, [data(1), data(3), data(6)]],
  ["Exscan", sum, [{}, data(1), data(3)]],
  ["ReduceScatter", () => ({ op: "OP_SUM", ...data(1, 2, 3) }), [data(3), data(6), data(9)]],
  ["Gather", (rank) => data(rank), [blocks(0, 1, 2), {}, {}]],
  ["Allgather", (rank) => ({ ...data(rank), options: { count: 1 } }), thrice(blocks(0, 1, 2))],
  ["Scatter", (rank) => (rank === 0 ? blocks(4, 5, 6) : {}), [data(4), data(5), data(6)]],
  ["Alltoall", (r) => blocks(r, r + 3, r + 6), [blocks(0, 1, 2), blocks(3, 4, 5), blocks(6, 7, 8)]],
  ["Gatherv", ragged, [joined, {}, {}]],
  ["Allgatherv", ragged, thrice(joined)],
  [
    "Scatterv",
    (r) => (r === 0 ? { ...data(1, 2, 3, 4), counts: [1, 2, 1] } : {}),
    [data(1), data(2, 3), data(4)],
  ],
  [
    "Alltoallv",
    (rank) => ({ ...data(rank, rank + 3, rank + 6), counts: [1, 1, 1] }),
    [0, 3, 6].map((first) => ({ ...data(first, first + 1, first + 2), counts: ["1", "1", "1"] })),
  ],
  [
    "Alltoallw",
    (rank) => ({ blocks: thrice(rank === 1 ? { int8: { values: [-1] } } : float64(rank)) }),
    thrice({ blocks: [float64(0), { int8: { values: [-1] } }, float64(2)] }),
  ],
])("%s", async (name, request, expected) => {
  const { all } = await startGateways(3);
  expect(await all(name, request)).toEqual(expected);
});

test("arrays keep their type and their extremes, as lists and raw", async () => {
  const { ranks, worlds } = await startGateways(2);
  for (const [form, array] of [
    [{ uint64: { values: ["18446744073709551615"] } }, BigUint64Array.of(2n ** 64n - 1n)],
    [{ int64: { values: ["-9223372036854775808"] } }, BigInt64Array.of(-(2n ** 63n))],
    [{ uint32: { values: [2 ** 32 - 1] } }, Uint32Array.of(2 ** 32 - 1)],
    [{ int16: { values: [-32768] } }, Int16Array.of(-32768)],
    [{ raw: { type: "ELEMENT_TYPE_FLOAT32", data: Buffer.from("0000c03f", "hex") } }, Float32Array.of(1.5)],
  ]) {
    const echo = ranks[0]("Sendrecv", { data: form, dest: 1 });
    expect((await worlds[1].sendrecv(array, { dest: 0, source: 0 })).data).toEqual(array);
    expect((await echo).data).toEqual(form);
  }
});

test("a program's values survive a trip through a client", async () => {
  const { ranks, worlds } = await startGateways(2);
  const cycle = {};
  cycle.self = cycle;
  for (const [value, form] of [
    [{ step: [1, null, "x", true] }, "value"],
    [{ grid: Float64Array.of(1), id: 2n ** 70n, none: undefined }, "record"],
    [[1, 2n], "tuple"],
    [new Map([[1, new Date(5)]]), "opaque"],
    ["\ud800", "opaque"],
    [cycle, "opaque"],
  ]) {
    await worlds[1].send(value, { dest: 0 });
    const received = await ranks[0]("Recv");
    expect(Object.keys(received.data)).toEqual([form]);
    await ranks[0]("Send", { data: received.data, dest: 1 });
    expect((await worlds[1].recv()).data).toEqual(value);
  }
  const total = ranks[0]("Allreduce", { op: "OP_SUM", data: lone(2) });
  expect([await worlds[1].allreduce(3, "sum"), await total]).toEqual([5, { data: lone(5) }]);
});

test("dup, split and free", async () => {
  const { ranks, all } = await startGateways(3);
  expect(new Set((await all("Dup")).map(({ communicator }) => communicator)).size).toBe(1);
  const parts = await all("Split", (rank) => (rank === 1 ? {} : { color: 0, key: -rank }));
  const { communicator } = parts[0];
  expect(parts).toEqual([{ communicator, rank: 1, size: 2 }, {}, { communicator, size: 2 }]);
  const options = { communicator };
  const sums = await Promise.all([0, 2].map((rank) => ranks[rank]("Allreduce", { ...sum(rank), options })));
  expect(sums).toEqual([data(4), data(4)]);
  await ranks[0]("Free", { options });
  await expect(ranks[0]("Barrier", { options })).rejects.toMatchObject(
    failure(status.NOT_FOUND, "MPI_ERR_COMM"),
  );
});

test("windows, with fences and locks", async () => {
  const { ranks, all } = await startGateways(2);
  const [{ window }] = await all("CreateWindow", data(10, 20));
  const unsynchronized = failure(status.FAILED_PRECONDITION, "MPI_ERR_RMA_SYNC");
  await expect(ranks[0]("Put", { window, ...data(1) })).rejects.toMatchObject(unsynchronized);
  await all("Fence", { window });
  await ranks[0]("Put", { window, target: 1, ...data(1) });
  await all("Accumulate", { window, target: 1, offset: 1, op: "OP_SUM", ...data(2) });
  await all("Fence", { window, noSucceed: true });

  const at = { window, target: 1 };
  await ranks[0]("Lock", at);
  await expect(ranks[1]("Lock", at, { deadline: Date.now() + 200 })).rejects.toMatchObject({
    code: status.DEADLINE_EXCEEDED,
  });
  expect(await ranks[0]("FetchAndOp", { ...at, op: "OP_SUM", data: lone(4) })).toEqual({ data: lone(1) });
  expect(await ranks[0]("CompareAndSwap", { ...at, expected: lone(5), data: lone(6) })).toEqual({
    data: lone(5),
  });
  await ranks[0]("Flush", at);
  await ranks[0]("Unlock", at);
  await ranks[0]("LockAll", { window });
  expect(await ranks[0]("GetAccumulate", { ...at, op: "OP_REPLACE", ...data(7) })).toEqual(data(6));
  await ranks[0]("FlushAll", { window });
  expect(await ranks[0]("Get", at)).toEqual(data(7, 24));
  await ranks[0]("UnlockAll", { window });
  await all("FreeWindow", { window });
  const [zeros] = await all("AllocateWindow", { type: "ELEMENT_TYPE_INT32", length: 1 });
  expect((await ranks[0]("Info")).windows).toEqual([zeros.window]);
});

test.each([
  ["CreateWindow", data(0)],
  ["AllocateWindow", { type: "ELEMENT_TYPE_FLOAT64", length: 1 }],
])("after %s with no_locks, an opening fence waits for no other client", async (method, part) => {
  const { ranks, all } = await startGateways(2);
  const [{ window }] = await all(method, { ...part, noLocks: true });
  await ranks[0]("Fence", { window, noPrecede: true });
  await ranks[0]("Put", { window, target: 1, ...data(3) });
  await ranks[1]("Fence", { window, noPrecede: true });
  await all("Fence", { window });
  expect(await ranks[1]("Get", { window, target: 1 })).toEqual(data(3));
});

test("freeing a window that has failed gives the failure, and gives up its handle", async () => {
  const { ranks, generations } = await startGateways(1);
  const { window } = await ranks[0]("AllocateWindow", { type: "ELEMENT_TYPE_INT32", length: 1 });
  await ranks[0]("LockAll", { window });
  await expect(ranks[0]("FreeWindow", { window })).rejects.toThrow("MPI_ERR_RMA_SYNC");
  expect((await ranks[0]("Info")).windows).toEqual([window]);
  openWindowOf(generations[0].window(window)).channel.revokeFor("lost its shard", "a test");
  await expect(ranks[0]("FreeWindow", { window })).rejects.toThrow("MPI_ERR_REVOKED");
  expect((await ranks[0]("Info")).windows ?? []).toEqual([]);
});

test.each([
  ["Allreduce", data(1), "MPI_ERR_OP"],
  ["Allreduce", { op: "OP_SUM" }, "MPI_ERR_BUFFER"],
  ["Send", { data: { int8: { values: [128] } } }, "MPI_ERR_TYPE"],
  ["Send", { data: { raw: { type: "ELEMENT_TYPE_INT32", data: Buffer.alloc(5) } } }, "MPI_ERR_COUNT"],
  ["Send", { data: { opaque: Buffer.of(0xff) } }, "MPI_ERR_ARG"],
  ["Sendrecv", { ...data(1), dest: 5 }, "MPI_ERR_RANK"],
  ["Dup", { options: { label: "x" } }, "MPI_ERR_ARG"],
])("a bad %s is refused, and takes no place", async (name, request, mpiClass) => {
  const [rank] = (await startGateways(1)).ranks;
  const error = await rank(name, request).catch((thrown) => thrown);
  expect(error).toMatchObject(failure(status.INVALID_ARGUMENT, mpiClass));
  expect(error.metadata.get("rankwire-error-class")).toEqual([mpiClass]);
  await rank("Barrier");
  expect((await rank("Info")).nextSequence).toBe("1");
});
