// The library checks every argument, so the casts here only quiet overloads that are meant for programs.
import { isTypedArray, type TypedArray } from "../../../../lib/element-types";
import type { AllgathervResponse } from "../../../../proto/generated/rankwire/v1/collectives";
import type { Data } from "../../../../proto/generated/rankwire/v1/data";
import type { BlockOptions, Gathered } from "../../collectives/calls/options";
import { readOp } from "../read-data";
import { type CallContext, type Calls, done, type RequestOf } from "./call";

type Reductions = "reduce" | "allreduce" | "scan" | "exscan" | "reduceScatter";
type Lists = "gather" | "allgather" | "scatter" | "alltoall" | "alltoallw";
type Flat = "gatherv" | "allgatherv" | "scatterv" | "alltoallv";

function shared({ options: { label, algorithm, equalBlocks } }: CallContext): BlockOptions {
  return { label: label || undefined, algorithm: algorithm || undefined, count: equalBlocks?.value };
}

/** Protobuf cannot tell an empty list from none. */
function given(counts: number[]): number[] | undefined {
  return counts.length === 0 ? undefined : counts;
}

async function one(call: Promise<unknown>, { write }: CallContext): Promise<{ data: Data | undefined }> {
  return { data: write.optional(await call) };
}

async function list(
  call: Promise<unknown[] | undefined>,
  { write }: CallContext,
): Promise<{ blocks: Data[] }> {
  return { blocks: write.each(await call) };
}

async function flat(
  call: Promise<Gathered<TypedArray> | undefined>,
  { write }: CallContext,
): Promise<AllgathervResponse> {
  const gathered = await call;
  return { data: write.optional(gathered?.data), counts: gathered?.counts ?? [] };
}

function unrooted(name: "allreduce" | "scan" | "exscan"): Calls<"allreduce">["allreduce"] {
  return ({ data, op }: RequestOf<"allreduce">, context) => {
    const operand = context.read.required(data) as number;
    // The array is this call's own, and fresh memory for the result would cost more than the reduction.
    const options = {
      ...shared(context),
      into: name === "allreduce" && isTypedArray(operand) ? operand : undefined,
    };
    return one(context.served.communicator[name as "scan"](operand, readOp(op), options as never), context);
  };
}

export const COLLECTIVE_CALLS: Calls<"barrier" | "bcast" | Reductions | Lists | Flat> = {
  barrier: (_, context) => done(context.served.communicator.barrier(shared(context))),

  bcast({ data, root, noEcho }, context) {
    const { communicator } = context.served;
    const isRoot = communicator.rank === root;
    const value = isRoot ? context.read.required(data) : undefined;
    const call = communicator.bcast(value, { ...shared(context), root });
    return one(isRoot && noEcho ? call.then(() => undefined) : call, context);
  },

  reduce({ data, op, root }, context) {
    const operand = context.read.required(data) as number;
    return one(
      context.served.communicator.reduce(operand, readOp(op), { ...shared(context), root }),
      context,
    );
  },

  allreduce: unrooted("allreduce"),
  scan: unrooted("scan"),
  exscan: unrooted("exscan"),

  reduceScatter({ data, op, counts }, context) {
    const options = { ...shared(context), counts: given(counts) };
    return one(
      context.served.communicator.reduceScatter(context.read.array(data), readOp(op), options),
      context,
    );
  },

  gather: ({ data, root }, context) =>
    list(
      context.served.communicator.gather(context.read.required(data), { ...shared(context), root }),
      context,
    ),

  allgather: ({ data }, context) =>
    list(context.served.communicator.allgather(context.read.required(data), shared(context)), context),

  scatter: ({ blocks, root }, context) =>
    one(
      context.served.communicator.scatter(context.read.each(blocks), { ...shared(context), root }),
      context,
    ),

  alltoall: ({ blocks }, context) =>
    list(context.served.communicator.alltoall(context.read.each(blocks), shared(context)), context),

  async alltoallw({ blocks }, context) {
    const arrays = blocks.map((block) => context.read.array(block));
    // With a place of its own for each block, their types may differ.
    const into = arrays.map(() => undefined as never);
    const { data } = await context.served.communicator.alltoallw(arrays, { ...shared(context), into });
    return { blocks: context.write.each(data) };
  },

  gatherv: ({ data, root }, context) =>
    flat(
      context.served.communicator.gatherv(context.read.array(data), { ...shared(context), root }),
      context,
    ),

  allgatherv: ({ data }, context) =>
    flat(context.served.communicator.allgatherv(context.read.array(data), shared(context)), context),

  scatterv({ data, root, counts }, context) {
    const { communicator } = context.served;
    const array = communicator.rank === root ? context.read.array(data) : undefined;
    return one(communicator.scatterv(array, { ...shared(context), root, counts: given(counts) }), context);
  },

  alltoallv({ data, counts }, context) {
    const options = { ...shared(context), counts: given(counts) };
    return flat(context.served.communicator.alltoallv(context.read.array(data), options), context);
  },
};
