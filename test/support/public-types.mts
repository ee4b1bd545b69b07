// Types follow the data. packaging.test.ts compiles this against the installed declarations, and never runs it.
import { type Communicator, datatype, readArray, reduceLocal, run, simulate, type Window } from "rankwire";

/** Assignable both ways, and not `any`. */
type Same<A, B> = 0 extends 1 & A ? false : [A, B] extends [B, A] ? true : false;
declare function is<Expected>(): <Actual>(
  value: Actual,
  ...mismatch: Same<Actual, Expected> extends true ? [] : [never]
) => void;

declare const doubles: Float64Array;
declare const integers: Int32Array;
declare const longs: BigInt64Array;
const root = 0;

await run(async (world: Communicator) => {
  is<Float64Array>()(await world.allreduce(doubles, "sum"));
  is<number>()(await world.allreduce(1, "sum"));
  is<bigint>()(await world.scan(1n, "max"));
  is<string>()(await world.allreduce(String(world.rank), (left, right) => left + right));
  is<{ value: number; index: number }>()(await world.allreduce({ value: 1, index: 0 }, "minloc"));
  is<Int32Array | undefined>()(await world.reduce(integers, "min", { root }));
  is<Int32Array>()(await world.reduceScatter(integers, "sum"));
  is<Float64Array>()(await world.allreduce(datatype.vector({ count: 2, stride: 3 }).over(doubles), "sum"));
  is<{ name: string }>()(await world.bcast(world.rank === root ? { name: "" } : undefined, { root }));
  is<Int32Array>()(await world.bcast(undefined, { root, into: integers }));
  is<Float64Array[]>()(await world.allgather(doubles));
  is<string[] | undefined>()(await world.gather(String(world.rank), { root }));
  is<Int32Array>()((await world.allgatherv(integers)).data);
  is<Float64Array>()((await world.recv({ into: doubles })).data);
  // @ts-expect-error: the check itself can fail.
  is<Int32Array>()(await world.allreduce(doubles, "sum"));
  // @ts-expect-error: operators are known by name.
  await world.allreduce(1, "no such operator");
  // @ts-expect-error: only float64 has an exact sum.
  await world.exactSum(integers);

  is<number>()((await world.recv({ into: datatype.contiguous({ count: 2 }).over(doubles) })).count);
  is<Float64Array>()(await (await world.allreduceInit(doubles, "sum")).start());
  is<Float64Array>()(reduceLocal(doubles, doubles, "prod", { complex: true }));
  is<Int32Array>()((await world.allocateSharedWindow(Int32Array, 1)).local);

  is<Int32Array>()((await readArray(world, "u.npy", { into: integers })).data);
  const view = (await world.openFile("u.bin")).view({ type: Float64Array });
  is<Float64Array<ArrayBuffer>>()((await view.readAtAll()).data);
  // @ts-expect-error: a file's view keeps its element type.
  await view.writeAtAll(integers);

  const window = await world.createWindow(doubles);
  is<Float64Array>()(await window.get({ target: 0, count: 1 }));
  is<bigint>()(await (await world.createWindow(longs)).fetchAndOp(1n, "sum", { target: 0 }));
  // @ts-expect-error: a window keeps its element type.
  await window.put(integers, { target: 0 });
  return window satisfies Window;
});

is<number>()(await run((world) => world.size));
is<number>()((await simulate({ size: 2 }, (world) => world.rank)).results[0]!);
