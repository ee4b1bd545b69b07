// The library checks every argument, so the casts here only quiet overloads that are meant for programs.
import { isTypedArray, type TypedArray } from "../../../../lib/element-types";
import type { Communicator } from "../../api/communicators/communicator";
import type { BlockOptions, Gathered } from "../../collectives/calls/options";
import { type DataReader, readOp } from "../read-data";
import type { DataWriter } from "../write-data";
import type { CallContext, Calls } from "./call";

type Reductions = "reduce" | "allreduce" | "scan" | "exscan" | "reduceScatter";
type Lists = "gather" | "allgather" | "scatter" | "alltoall" | "alltoallw";
type Flat = "gatherv" | "allgatherv" | "scatterv" | "alltoallv";

/** Calls the library. `options` are those that all collectives share. */
type Start<Request, Result> = (
  request: Request,
  comm: Communicator,
  options: BlockOptions,
  read: DataReader,
) => Promise<Result>;

/** Makes the calls whose results `respond` writes. */
function responding<Result, Response>(respond: (result: Result, write: DataWriter) => Response) {
  return <Request>(start: Start<Request, Result>) =>
    async (request: Request, { served, options, read, write }: CallContext): Promise<Response> => {
      const { label, algorithm, equalBlocks } = options;
      const shared = {
        label: label || undefined,
        algorithm: algorithm || undefined,
        count: equalBlocks?.value,
      };
      return respond(await start(request, served.communicator, shared, read), write);
    };
}

const nothing = responding(() => ({}));
const one = responding((data: unknown, write) => ({ data: write.optional(data) }));
const list = responding((blocks: unknown[] | undefined, write) => ({ blocks: write.each(blocks) }));
const flat = responding((gathered: Gathered<TypedArray> | undefined, write) => ({
  data: write.optional(gathered?.data),
  counts: gathered?.counts ?? [],
}));

/** Protobuf cannot tell an empty list from none. */
function given(counts: number[]): number[] | undefined {
  return counts.length === 0 ? undefined : counts;
}

export const COLLECTIVE_CALLS: Calls<"barrier" | "bcast" | Reductions | Lists | Flat> = {
  barrier: nothing((_, comm, options) => comm.barrier(options)),

  bcast: one(({ data, root, noEcho }, comm, options, read) => {
    const isRoot = comm.rank === root;
    const call = comm.bcast(isRoot ? read.required(data) : undefined, { ...options, root });
    return isRoot && noEcho ? call.then(() => undefined) : call;
  }),

  reduce: one(({ data, op, root }, comm, options, read) =>
    comm.reduce(read.required(data) as number, readOp(op), { ...options, root }),
  ),
  allreduce: one(({ data, op }, comm, options, read) => {
    const operand = read.required(data);
    // The array is this call's own, and fresh memory for the result would cost more than the reduction.
    const into = isTypedArray(operand) ? operand : undefined;
    return comm.allreduce(operand as number, readOp(op), { ...options, into });
  }),
  scan: one(({ data, op }, comm, options, read) => comm.scan(read.required(data), readOp(op), options)),
  exscan: one(({ data, op }, comm, options, read) => comm.exscan(read.required(data), readOp(op), options)),
  reduceScatter: one(({ data, op, counts }, comm, options, read) =>
    comm.reduceScatter(read.array(data), readOp(op), { ...options, counts: given(counts) }),
  ),

  gather: list(({ data, root }, comm, options, read) =>
    comm.gather(read.required(data), { ...options, root }),
  ),
  allgather: list(({ data }, comm, options, read) => comm.allgather(read.required(data), options)),
  scatter: one(({ blocks, root }, comm, options, read) =>
    comm.scatter(read.each(blocks), { ...options, root }),
  ),
  alltoall: list(({ blocks }, comm, options, read) => comm.alltoall(read.each(blocks), options)),
  alltoallw: list(async ({ blocks }, comm, options, read) => {
    const arrays = blocks.map((block) => read.array(block));
    // With a place of its own for each block, their types may differ.
    const into = arrays.map(() => undefined as never);
    return (await comm.alltoallw(arrays, { ...options, into })).data;
  }),

  gatherv: flat(({ data, root }, comm, options, read) =>
    comm.gatherv(read.array(data), { ...options, root }),
  ),
  allgatherv: flat(({ data }, comm, options, read) => comm.allgatherv(read.array(data), options)),
  scatterv: one(({ data, root, counts }, comm, options, read) => {
    const array = comm.rank === root ? read.array(data) : undefined;
    return comm.scatterv(array, { ...options, root, counts: given(counts) });
  }),
  alltoallv: flat(({ data, counts }, comm, options, read) =>
    comm.alltoallv(read.array(data), { ...options, counts: given(counts) }),
  ),
};
