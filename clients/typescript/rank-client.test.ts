import { TOKEN } from "../../test/support/clients";
import { slowTest } from "../../test/support/depth";
import { startGateways } from "../../test/support/gateways";
import { connect } from "./index";

const opened = [];
afterEach(() => opened.splice(0).forEach((client) => client.close()));

async function start(size: number) {
  const { addresses, worlds, generations } = await startGateways(size);
  const clients = await Promise.all(addresses.map((address) => connect({ address, token: TOKEN })));
  opened.push(...clients);
  return { clients, worlds, addresses, generations };
}

const ramp = (rank: number, length = 6) => Float64Array.from({ length }, (_, index) => 100 * rank + index);
const code = (name: string) => ({ code: `MPI_ERR_${name}` });

test.each([
  ["barrier", (world) => world.barrier()],
  ["bcast", (world) => world.bcast(world.rank === 1 ? { a: ramp(1), b: [2n] } : undefined, { root: 1 })],
  ["reduce", (world) => world.reduce(ramp(world.rank), "max", { root: 2 })],
  ["allreduce", (world) => world.allreduce(BigInt(world.rank), "sum")],
  ["allreduce of booleans", (world) => world.allreduce(world.rank === 1, "lor")],
  ["scan", (world) => world.scan(world.rank + 1, "prod")],
  ["exscan", (world) => world.exscan(ramp(world.rank), "sum")],
  ["reduceScatter", (world) => world.reduceScatter(ramp(world.rank), "sum")],
  [
    "reduceScatter with counts",
    (world) => world.reduceScatter(ramp(world.rank), "sum", { counts: [1, 0, 5] }),
  ],
  ["gather", (world) => world.gather(new Map([[world.rank, new Date(0)]]), { root: 0 })],
  ["allgather", (world) => world.allgather([undefined, null, "text"][world.rank])],
  ["scatter", (world) => world.scatter(world.rank === 0 ? ["a", ramp(1), {}] : undefined, { root: 0 })],
  ["alltoall", (world) => world.alltoall([0, 1, 2].map((to) => `${world.rank} to ${to}`))],
  ["gatherv", (world) => world.gatherv(ramp(world.rank, world.rank), { root: 1 })],
  ["allgatherv", (world) => world.allgatherv(ramp(world.rank, world.rank))],
  ["scatterv", (world) => world.scatterv(world.rank ? undefined : ramp(0), { root: 0, counts: [1, 2, 3] })],
  ["alltoallv", (world) => world.alltoallv(ramp(world.rank), { counts: [3, 0, 3] })],
  ["sendrecv", (world) => world.sendrecv(ramp(world.rank), { dest: (world.rank + 1) % 3, sendTag: 4 })],
  [
    "split and dup",
    async (world) => {
      const part = await world.split({ color: world.rank === 1 ? undefined : 0, key: -world.rank });
      const copy = await part?.dup();
      const result = copy && [copy.rank, copy.size, await copy.allgather(world.rank)];
      await copy?.free();
      return result;
    },
  ],
])("%s gives a client what it gives a program", async (_, call) => {
  const { clients, worlds } = await start(3);
  expect(await Promise.all(clients.map(call))).toEqual(await Promise.all(worlds.map(call)));
});

test("alltoallw moves arrays of several types", async () => {
  const { clients } = await start(2);
  const results = clients.map((world) => world.alltoallw([Int8Array.of(world.rank), ramp(world.rank)]));
  expect(await Promise.all(results)).toEqual([
    [Int8Array.of(0), Int8Array.of(1)],
    [ramp(0), ramp(1)],
  ]);
});

slowTest("arrays and values above gRPC's limit travel both ways, and inputs stay as they were", async () => {
  const { clients } = await start(2);
  const inputs = [ramp(0, 2_200_000), ramp(1, 2_200_000)];
  const sums = await Promise.all(clients.map((world) => world.allreduce(inputs[world.rank], "sum")));
  for (const sum of sums)
    expect(sum.filter((value, index) => value === 100 + 2 * index)).toHaveLength(2_200_000);
  expect(inputs[1].every((value, index) => value === 100 + index)).toBe(true);
  const text = "x".repeat(17_000_000);
  const [, { data }] = await Promise.all([clients[0].send(text, { dest: 1 }), clients[1].recv()]);
  expect(data === text).toBe(true);
});

test("a receive that times out or is aborted leaves the message for the next", async () => {
  const { clients, worlds } = await start(2);
  const [client] = clients;
  expect(await client.recv({ timeoutSeconds: 0.01 })).toBeUndefined();
  expect(await client.probe({ timeoutSeconds: 0 })).toBeUndefined();
  const leaving = new AbortController();
  const receive = client.recv({ signal: leaving.signal });
  leaving.abort("enough");
  await expect(receive).rejects.toBe("enough");
  await worlds[1].send(ramp(1), { dest: 0, tag: 3 });
  expect(await client.probe()).toEqual({ source: 1, tag: 3, type: "Float64Array", count: 6 });
  expect(await client.recv({ source: 1, tag: 3 })).toEqual({ data: ramp(1), source: 1, tag: 3 });
});

test("windows have fences, locks and atomics", async () => {
  const { clients } = await start(2);
  const results = clients.map(async (world) => {
    const [field, counter] = [
      await world.createWindow(ramp(world.rank, 2)),
      await world.allocateWindow(BigInt64Array, 2),
    ];
    await field.fence();
    await field.put(Float64Array.of(-1), { target: 1 - world.rank });
    await field.accumulate(Float64Array.of(10), "sum", { target: 0, offset: 1 });
    await field.fence();
    await counter.lock(0);
    const ticket = await counter.fetchAndOp(1n, "sum", { target: 0 });
    const old = await counter.compareAndSwap(0n, 7n, { target: 0, offset: 1 });
    await counter.unlock(0);
    const own = await field.get({ target: world.rank });
    await field.fence({ noSucceed: true });
    await Promise.all([field.free(), counter.free()]);
    return { own, drawn: `${ticket} ${old}` };
  });
  const [first, second] = await Promise.all(results);
  expect([first.own, second.own]).toEqual([Float64Array.of(-1, 21), Float64Array.of(-1, 101)]);
  expect([first.drawn, second.drawn].sort()).toEqual(["0 0", "1 7"]);
});

test.each([
  ["a rank that does not exist", (world) => world.send(1, { dest: 5 }), "RANK"],
  ["a missing rank", (world) => world.send(1, {}), "ARG"],
  ["no options", (world) => world.send(1), "ARG"],
  ["a fraction for a rank", (world) => world.send(1, { dest: 0.5 }), "ARG"],
  ["an unknown option", (world) => world.barrier({ lable: "a" }), "ARG"],
  ["an unknown operator", (world) => world.allreduce(1, "mean"), "OP"],
  ["a function as operator", (world) => world.allreduce(1, Math.max), "OP"],
  ["a function as data", (world) => world.allgather({ f: Math.max }), "TYPE"],
  ["a negative timeout", (world) => world.recv({ timeoutSeconds: -1 }), "ARG"],
])("%s is a rejection, and the client goes on", async (_, call, name) => {
  const [client] = (await start(1)).clients;
  await expect(call(client)).rejects.toMatchObject(code(name));
  expect(await client.allreduce(2, "sum")).toBe(2);
});

test("connect names a wrong token and a missing address, and stops at its signal", async () => {
  const [address] = (await start(1)).addresses;
  await expect(connect({ address, token: "guess" })).rejects.toThrow(/token/);
  await expect(connect()).rejects.toThrow(/RANKWIRE_ADDRESS/);
  const leaving = new AbortController();
  const connecting = connect({ address, token: TOKEN, signal: leaving.signal });
  leaving.abort("enough");
  await expect(connecting).rejects.toBe("enough");
});

test("close rejects what is unfinished, and finalize ends the generation", async () => {
  const { clients, addresses, generations } = await start(1);
  const receive = clients[0].recv();
  clients[0].close();
  await expect(receive).rejects.toThrow(/closed/);
  await (await connect({ address: addresses[0], token: TOKEN })).finalize();
  expect(await generations[0].ended).toBeUndefined();
});
