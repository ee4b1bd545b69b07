// Cases of every collective with the results that a serial model gives, for any rank of any world.
import { isDeepStrictEqual, inspect } from "node:util";

export const ARRAY_TYPES = [
  Float64Array,
  Int32Array,
  Uint8Array,
  BigInt64Array,
  Int16Array,
  Float32Array,
  Uint32Array,
  Int8Array,
  BigUint64Array,
  Uint16Array,
  Uint8ClampedArray,
];

/** Thresholds so low that arrays of some dozen elements take several segments, chunks and turns. */
export const SHRUNK = {
  eagerBytes: 64,
  chunkBytes: 48,
  segmentBytes: 104,
  smallBlockBytes: 20,
  transfersInFlight: 2,
};

export const range = (length) => [...Array(length).keys()];

/** Each rank's node. */
export const LAYOUTS = {
  "one node": (size) => range(size).map(() => 0),
  even: (size) =>
    range(size).map((rank) =>
      Math.floor(rank / ([3, 2, 5].find((slots) => size % slots === 0 && slots < size) ?? 2)),
    ),
  uneven: (size) => range(size).map((rank) => (rank === 0 ? 0 : rank < 4 ? 1 : rank < 9 ? 2 : 3)),
  interleaved: (size) => range(size).map((rank) => rank % (size % 3 === 0 ? 3 : 2)),
};

/** Every rank computes the whole model, and they may as well share it. Nothing may change what this gives. */
function memo(make) {
  const made = new Map(ARRAY_TYPES.map((Type) => [Type, new Map()]));
  return (Type, length, salt) => {
    const [arrays, key] = [made.get(Type), length * 1000 + salt];
    if (!arrays.has(key)) arrays.set(key, make(Type, length, salt));
    return arrays.get(key);
  };
}

/** Small whole numbers, so that a floating-point sum is exact in any order. */
const arrayOf = memo((Type, length, salt) => {
  const cast = Type.name.startsWith("Big") ? BigInt : Number;
  const array = new Type(length);
  for (let index = 0; index < length; index++)
    array[index] = cast((index * 7 + salt * 13 + ((index * salt) % 5)) % 101);
  return array;
});

function concat(Type, arrays) {
  const whole = new Type(arrays.reduce((total, { length }) => total + length, 0));
  let end = 0;
  for (const array of arrays) whole.set(array, (end += array.length) - array.length);
  return whole;
}

/** Integers wrap, also those of a clamped array. */
function sum(arrays) {
  const wrap = arrays[0] instanceof Uint8ClampedArray ? (value) => value % 256 : (value) => value;
  return arrays.reduce((total, array) => total.map((element, index) => wrap(element + array[index])));
}

function check(what, actual, expected) {
  if (isDeepStrictEqual(actual, expected)) return;
  throw new Error(`${what}:\ngot ${inspect(actual, { depth: 4 })}\nnot ${inspect(expected, { depth: 4 })}`);
}

/** How a case passes `into`. */
export const PLACEMENTS = ["fresh", "into", "in place"];

/** Runs `call` on a copy of `input`, and checks the result, where it landed, and that the input is untouched. */
async function onArray({ Type, placement, what }, input, expected, call) {
  const flat = expected?.data ?? expected;
  const room = new Type(Math.max(input.length, flat?.length ?? 0) + 1);
  room.set(input);
  const data = room.subarray(0, input.length);
  const into = {
    fresh: undefined,
    into: new Type(room.length),
    "in place": flat?.length > input.length ? room : data,
  }[placement];
  const result = await call(data, into);
  check(what, result, expected);
  if (flat && into) check(`${what}, buffer`, (result.data ?? result).buffer === into.buffer, true);
  if (placement !== "in place" || !flat) check(`${what}, input`, data, input);
  if (placement === "into" && !flat) check(`${what}, unused into`, into, new Type(room.length));
}

/** Block lengths that differ, with zeros among them, and one rank that has nothing at all. */
function blockLength({ length, equal }, from, to = 0) {
  return equal ? length : from === 2 ? 0 : Math.ceil((length * ((from + 2 * to + 1) % 4)) / 3);
}

const inputs = ({ size }, { Type, length }) => range(size).map((rank) => arrayOf(Type, length, rank));
const blocks = ({ size }, c, to = 0) =>
  range(size).map((from) => arrayOf(c.Type, blockLength(c, from, to), from + 31 * to));
const outgoing = ({ size, rank }, c) =>
  range(size).map((to) => arrayOf(c.Type, blockLength(c, rank, to), rank + 31 * to));
const lengths = (arrays) => arrays.map(({ length }) => length);
const gathered = ({ Type }, arrays) => ({ data: concat(Type, arrays), counts: lengths(arrays) });
const promise = ({ equal, length, algorithm }) => ({ algorithm, count: equal ? length : undefined });
const mixed = (c, arrays) =>
  c.equal ? arrays : arrays.map((array, index) => (index % 3 === 1 ? { index, array } : array));

/** `c` has `Type`, `length`, `root`, `placement`, `algorithm`, `equal` (all blocks have one length) and `what`. */
export const ARRAY_CASES = {
  bcast(world, c) {
    const { root, algorithm } = c;
    const all = inputs(world, c);
    return onArray(c, all[world.rank], all[root], (data, into) =>
      world.bcast(world.rank === root ? data : undefined, { root, into, algorithm }),
    );
  },
  reduce(world, c) {
    const { root, algorithm } = c;
    const all = inputs(world, c);
    return onArray(c, all[world.rank], world.rank === root ? sum(all) : undefined, (data, into) =>
      world.reduce(data, "sum", { root, into, algorithm }),
    );
  },
  allreduce(world, c) {
    const all = inputs(world, c);
    return onArray(c, all[world.rank], sum(all), (data, into) =>
      world.allreduce(data, "sum", { into, algorithm: c.algorithm }),
    );
  },
  scan(world, c) {
    const all = inputs(world, c);
    return onArray(c, all[world.rank], sum(all.slice(0, world.rank + 1)), (data, into) =>
      world.scan(data, "sum", { into, algorithm: c.algorithm }),
    );
  },
  exscan(world, c) {
    const all = inputs(world, c);
    return onArray(
      c,
      all[world.rank],
      world.rank > 0 ? sum(all.slice(0, world.rank)) : undefined,
      (data, into) => world.exscan(data, "sum", { into, algorithm: c.algorithm }),
    );
  },
  reduceScatter(world, c) {
    const counts = lengths(blocks(world, c));
    const startOf = (rank) => counts.slice(0, rank).reduce((a, b) => a + b, 0);
    const all = inputs(world, { ...c, length: startOf(world.size) });
    return onArray(
      c,
      all[world.rank],
      sum(all).slice(startOf(world.rank), startOf(world.rank + 1)),
      (data, into) =>
        world.reduceScatter(data, "sum", {
          into,
          counts: c.equal ? undefined : counts,
          algorithm: c.algorithm,
        }),
    );
  },
  async gather(world, c) {
    const all = mixed(c, blocks(world, c));
    check(
      c.what,
      await world.gather(all[world.rank], { root: c.root, ...promise(c) }),
      world.rank === c.root ? all : undefined,
    );
  },
  async allgather(world, c) {
    const all = mixed(c, blocks(world, c));
    check(c.what, await world.allgather(all[world.rank], promise(c)), all);
  },
  async scatter(world, c) {
    const all = mixed(c, blocks(world, c));
    check(
      c.what,
      await world.scatter(world.rank === c.root ? all : undefined, { root: c.root, ...promise(c) }),
      all[world.rank],
    );
  },
  async alltoall(world, c) {
    check(c.what, await world.alltoall(outgoing(world, c), promise(c)), blocks(world, c, world.rank));
  },
  gatherv(world, c) {
    const all = blocks(world, c);
    return onArray(c, all[world.rank], world.rank === c.root ? gathered(c, all) : undefined, (data, into) =>
      world.gatherv(data, { root: c.root, into, ...promise(c) }),
    );
  },
  allgatherv(world, c) {
    const all = blocks(world, c);
    return onArray(c, all[world.rank], gathered(c, all), (data, into) =>
      world.allgatherv(data, { into, ...promise(c) }),
    );
  },
  scatterv(world, c) {
    const all = blocks(world, c);
    const atRoot = (value) => (world.rank === c.root ? value : undefined);
    return onArray(c, concat(c.Type, all), all[world.rank], (data, into) =>
      world.scatterv(atRoot(data), { root: c.root, counts: atRoot(lengths(all)), into, ...promise(c) }),
    );
  },
  alltoallv(world, c) {
    const own = outgoing(world, c);
    return onArray(c, concat(c.Type, own), gathered(c, blocks(world, c, world.rank)), (data, into) =>
      world.alltoallv(data, { counts: lengths(own), into, ...promise(c) }),
    );
  },
  alltoallw(world, c) {
    const own = outgoing(world, c);
    return onArray(c, concat(c.Type, own), gathered(c, blocks(world, c, world.rank)), (data, into) => {
      let end = 0;
      return world.alltoallw(
        own.map(({ length }) => data.subarray(end, (end += length))),
        { into, ...promise(c) },
      );
    });
  },
};

const names = (first, end) =>
  range(end)
    .slice(first)
    .map((rank) => `<${rank}>`)
    .join("");
const join = (left, right) => left + right;

/** Concatenation is associative but not commutative, so any operand out of order shows. */
export const ORDERED_CASES = {
  async reduce(world, { what, root, algorithm }) {
    check(
      what,
      await world.reduce(`<${world.rank}>`, join, { root, algorithm }),
      world.rank === root ? names(0, world.size) : undefined,
    );
  },
  async allreduce(world, { what, algorithm }) {
    check(what, await world.allreduce(`<${world.rank}>`, join, { algorithm }), names(0, world.size));
  },
  async scan(world, { what, algorithm }) {
    check(what, await world.scan(`<${world.rank}>`, join, { algorithm }), names(0, world.rank + 1));
  },
  async exscan(world, { what, algorithm }) {
    check(
      what,
      await world.exscan(`<${world.rank}>`, join, { algorithm }),
      names(0, world.rank) || undefined,
    );
  },
  async reduceScatter(world, { what, algorithm }) {
    // Each element is a run of ranks, 100 × first + last. Runs join only in order.
    const joinRuns = (left, right) =>
      left.map((run, index) =>
        (run % 100) + 1 === Math.floor(right[index] / 100) ? run - (run % 100) + (right[index] % 100) : -1,
      );
    const runs = new Int32Array(2 * world.size).fill(101 * world.rank);
    check(
      what,
      await world.reduceScatter(runs, joinRuns, { algorithm }),
      new Int32Array(2).fill(world.size - 1),
    );
  },
};

/** The algorithms that can serve such a call on this world. */
export function eligible(world, collective, query = {}) {
  const { algorithm, others } = world.explainAlgorithm(collective, query);
  return [algorithm, ...others.filter((other) => other.eligible).map((other) => other.algorithm)].sort();
}
