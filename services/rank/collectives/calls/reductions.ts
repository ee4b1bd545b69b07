import { MpiError } from "../../../../lib/errors";
import { allocatePayload, storageOf } from "../../../../lib/payload";
import { checkWholePairs, isComplex } from "../../datatypes/complex";
import type { PreparedCollective } from "../../messaging/channel";
import type { Accumulator } from "../data/accumulator";
import type { AlgorithmOf, Collective } from "../selection/registry";
import { Team } from "../team";
import type { Call } from "./call";
import { equalCounts, flatPayload, offsetsOf, perRank } from "./counts";
import { deliver, detached, overlap, placeIn } from "./delivery";
import { ExactOperand, isExact } from "./exact";
import { type Operand, operandOf, refuseStruct } from "./operand";
import type { ReduceScatterOptions, ReductionOptions, Rooted } from "./options";

type Prepared = PreparedCollective<void, unknown>;

const NO_INTO = {};

/** An exact sum of complex numbers is that of their parts, so `complex` only has to suit the data. */
function sumsExactly(data: unknown, op: unknown, options: ReductionOptions | undefined): boolean {
  if (!isExact(options)) return false;
  isComplex(options?.complex, data, op);
  return true;
}

/** A rank on its own has the result already, so no algorithm has to think of that case. */
function prepared(
  call: Call,
  algorithm: { readonly name: string },
  operand: Operand,
  getsResult: boolean,
  run: (team: Team) => Promise<void>,
): Prepared {
  return {
    signature: call.signature(algorithm, operand.type, operand.count, operand.op),
    run: (link) => (call.size === 1 ? Promise.resolve() : run(new Team(link))),
    finish() {
      const result = getsResult ? operand.result() : undefined;
      call.scratch.giveBack();
      return result;
    },
  };
}

/** A reduction whose result is as long as its input. */
function prepareWhole<C extends Collective>(
  call: Call<C>,
  data: unknown,
  options: ReductionOptions | undefined,
  op: unknown,
  getsResult: boolean,
  run: (algorithm: AlgorithmOf<C>, team: Team, partial: Accumulator) => Promise<void>,
): Prepared {
  const resultPlace = getsResult ? (options ?? NO_INTO) : undefined;
  if (sumsExactly(data, op, options)) return new ExactOperand(call, data, op).whole(resultPlace, run);
  const operand = operandOf(data, op, options, resultPlace, call.scratch);
  const algorithm = call.choose(operand.shape);
  return prepared(call, algorithm, operand, getsResult, (team) => run(algorithm, team, operand.partial));
}

function runAllreduce(algorithm: AlgorithmOf<"allreduce">, team: Team, partial: Accumulator): Promise<void> {
  return algorithm.run(team, partial);
}

export function prepareAllreduce(
  call: Call<"allreduce">,
  data: unknown,
  options: ReductionOptions | undefined,
  op: unknown,
): Prepared {
  return prepareWhole(call, data, options, op, true, runAllreduce);
}

export function prepareReduce(
  call: Call<"reduce">,
  data: unknown,
  options: (ReductionOptions & Rooted) | undefined,
  op: unknown,
): Prepared {
  const root = call.rootIn(options);
  return prepareWhole(call, data, options, op, call.rank === root, (algorithm, team, partial) =>
    algorithm.run(team, partial, root),
  );
}

export function prepareScan(
  call: Call<"scan" | "exscan">,
  data: unknown,
  options: ReductionOptions | undefined,
  op: unknown,
): Prepared {
  const exclusive = call.kind === "exscan";
  return prepareWhole(call, data, options, op, !exclusive || call.rank > 0, (algorithm, team, partial) =>
    algorithm.run(team, partial, exclusive),
  );
}

export function prepareReduceScatter(
  call: Call<"reduceScatter">,
  array: unknown,
  options: ReduceScatterOptions | undefined,
  op: unknown,
): Prepared {
  refuseStruct(array, op);
  const input = flatPayload(call, array);
  const { type, data } = input;
  const offsets = offsetsOf(sharesOf(call, data.length, options?.counts));
  if (options?.complex === true) checkWholePairs(offsets);
  if (sumsExactly(data, op, options)) {
    return new ExactOperand(call, data, op).scattered(offsets, options, (algorithm, ...rest) =>
      algorithm.run(...rest),
    );
  }
  const operand = operandOf(data, op, options, undefined, call.scratch);
  const algorithm = call.choose(operand.shape, data.byteLength);
  const into = options?.into;
  const length = offsets[call.rank + 1]! - offsets[call.rank]!;
  let block = placeIn(into, type, length * data.BYTES_PER_ELEMENT);
  if (into === undefined) block = allocatePayload(type, length * data.BYTES_PER_ELEMENT);
  else if (block === undefined || overlap(block, data)) block = call.scratch.like(data, length);
  const result = (): unknown => deliver(call.size === 1 ? detached(input) : { type, data: block }, into);
  const whole = { ...operand, type: storageOf(type).id, count: data.length, result };
  return prepared(call, algorithm, whole, true, (team) =>
    algorithm.run(team, operand.partial, offsets, block),
  );
}

export function sharesOf(call: Call, length: number, counts: unknown): number[] {
  if (counts === undefined) {
    if (length % call.size === 0) return equalCounts(call, length / call.size);
    throw new MpiError(
      "MPI_ERR_COUNT",
      `${length} elements do not divide equally among ${call.size} ranks: pass \`counts\``,
    );
  }
  const shares = perRank(counts, "counts", call.size);
  const total = shares.reduce((sum, share) => sum + share);
  if (total === length) return shares;
  throw new MpiError(
    "MPI_ERR_COUNT",
    `\`counts\` adds up to ${total}, but the array has ${length} elements: make them equal`,
  );
}
