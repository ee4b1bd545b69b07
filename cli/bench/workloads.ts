import type { Communicator } from "../../services/rank/api/communicators/communicator";
import type { Window } from "../../services/rank/api/windows/window";
import type { BenchCase } from "./cases";

export interface Workload {
  readonly once: () => Promise<unknown>;
  /** How many of the timed operations one repetition holds. */
  readonly operations?: number;
  readonly end?: () => Promise<void>;
}

const idle = (): Promise<void> => Promise.resolve();

/** Between the first rank and the last, which are the likeliest to be on different nodes. */
function pingpong(world: Communicator, bytes: number): Workload {
  const data = new Uint8Array(bytes).fill(1);
  const into = new Uint8Array(bytes);
  const last = world.size - 1;
  const serve = async (): Promise<void> => {
    await world.send(data, { dest: last });
    await world.recv({ source: last, into });
  };
  const answer = async (): Promise<void> => {
    await world.recv({ source: 0, into });
    await world.send(data, { dest: 0 });
  };
  return { once: world.rank === 0 ? serve : world.rank === last ? answer : idle, operations: 2 };
}

function burst(world: Communicator, messages: number): Workload {
  const arrays = Array.from({ length: messages }, () => new Uint8Array(8));
  const reply = new Uint8Array(8);
  const last = world.size - 1;
  const serve = async (): Promise<void> => {
    await Promise.all(arrays.map((data) => world.send(data, { dest: last })));
    await world.recv({ source: last, into: reply });
  };
  const answer = async (): Promise<void> => {
    await Promise.all(arrays.map((into) => world.recv({ source: 0, into })));
    await world.send(reply, { dest: 0 });
  };
  return { once: world.rank === 0 ? serve : world.rank === last ? answer : idle };
}

function allreduce(world: Communicator, bytes: number): Workload {
  const data = new Float64Array(Math.ceil(bytes / 8)).fill(world.rank + 1);
  const into = new Float64Array(data.length);
  return { once: () => world.allreduce(data, "sum", { into }) };
}

function alltoall(world: Communicator, count: number): Workload {
  const data = new Uint8Array(count * world.size).fill(1);
  const into = new Uint8Array(data.length);
  const counts = Array<number>(world.size).fill(count);
  return { once: () => world.alltoallv(data, { counts, count, into }) };
}

type OpenWindow = (length: number) => Promise<Window<Float64Array>>;

async function fence(world: Communicator, count: number, open: OpenWindow): Promise<Workload> {
  const window = await open(Math.max(count, 1));
  const one = Float64Array.of(1);
  const target = (world.rank + 1) % world.size;
  await window.fence();
  const once = async (): Promise<void> => {
    for (let offset = 0; offset < count; offset++) await window.accumulate(one, "sum", { target, offset });
    await window.fence();
  };
  return { once, end: () => window.free() };
}

async function lock(world: Communicator, open: OpenWindow): Promise<Workload> {
  const window = await open(1);
  const target = (world.rank + 1) % world.size;
  const once = async (): Promise<void> => {
    await window.lock(target);
    await window.fetchAndOp(1, "sum", { target });
    await window.unlock(target);
  };
  return { once, end: () => window.free() };
}

/** Every rank moves the whole part of the next. */
async function move(
  world: Communicator,
  bytes: number,
  call: "put" | "get",
  open: OpenWindow,
): Promise<Workload> {
  const data = new Float64Array(Math.ceil(bytes / 8)).fill(world.rank + 1);
  const window = await open(data.length);
  const target = (world.rank + 1) % world.size;
  await window.fence();
  // Untouched memory is one page of zeros, which a get would read from the cache.
  await Promise.all([window.put(data, { target }), window.fence()]);
  const once = (): Promise<unknown> =>
    Promise.all([
      call === "put" ? window.put(data, { target }) : window.get({ target, into: data }),
      window.fence(),
    ]);
  return { once, end: () => window.free() };
}

function objects(world: Communicator, count: number): Workload {
  const block = (): object[] =>
    Array.from({ length: Math.ceil(count / world.size) }, (_, id) => ({
      id,
      name: `item ${id}`,
      weight: id / 3,
    }));
  const list = Array.from({ length: world.size }, block);
  return { once: () => world.alltoall(list) };
}

/** `hasLocal` says whether windows have a private copy. */
export function prepare(
  world: Communicator,
  { kind, amount }: BenchCase,
  { hasLocal } = { hasLocal: true },
): Workload | Promise<Workload> {
  const open: OpenWindow = (length) =>
    hasLocal
      ? world.createWindow(new Float64Array(length).fill(1))
      : world.allocateWindow(Float64Array, length);
  if (kind === "barrier") return { once: () => world.barrier() };
  if (kind === "put" || kind === "get") return move(world, amount, kind, open);
  if (kind === "fence") return fence(world, amount, open);
  if (kind === "lock") return lock(world, open);
  return { pingpong, burst, allreduce, alltoall, objects }[kind](world, amount);
}
