// The RMA calls. Each checks all that can be wrong before it sends anything.
import { isView, type View } from "../../../lib/datatypes";
import { describeValue } from "../../../lib/describe-value";
import { allocateUnzeroed, isTypedArray, type TypedArray } from "../../../lib/element-types";
import { MpiError } from "../../../lib/errors";
import { ACCUMULATE_OPS, type AccumulateOp, kernelFor } from "../../../lib/reduce/operators";
import { FETCH, NOOP, REPLACE, SWAP } from "../../../lib/rma/batch";
import type { Operation } from "../messaging/operation";
import { checkWritable, promisedNoPut } from "./assertions";
import { joinOpenBatch } from "./follow-up";
import type { OpenWindow } from "./open-window";
import { ACCESS_OPTIONS, aim, type TargetOptions } from "./target-range";
import { Transfer } from "./transfer";

type Elements = TypedArray | View;

export interface FetchOptions extends TargetOptions {
  count?: number | undefined;
  into?: Elements | undefined;
}

function checkElements({ type, channel }: OpenWindow, given: unknown, name: string): Elements {
  const array = isView(given) ? given.array : given;
  if (ArrayBuffer.isView(array) && (array as TypedArray)[Symbol.toStringTag] === type.name)
    return given as Elements;
  throw new MpiError(
    isTypedArray(array) ? "MPI_ERR_TYPE" : "MPI_ERR_BUFFER",
    `${channel.name} holds the elements of a ${type.name}, but ${name} is ${describeValue(array)}: pass that type`,
  );
}

function packed(window: OpenWindow, given: unknown): TypedArray {
  const elements = checkElements(window, given, "the data");
  return isView(elements) ? elements.pack() : elements;
}

function arrayOf({ type }: OpenWindow, values: readonly unknown[]): TypedArray {
  const wanted = type.name.startsWith("Big")
    ? "a bigint"
    : type.name.startsWith("Float")
      ? "a number"
      : "an integer";
  const array = new type.Array(values.length);
  values.forEach((value, index) => {
    const fits =
      wanted === "an integer"
        ? Number.isInteger(value)
        : typeof value === (wanted === "a bigint" ? "bigint" : "number");
    if (!fits)
      throw new MpiError(
        "MPI_ERR_TYPE",
        `an element of a ${type.name} is ${wanted}, not ${describeValue(value)}`,
      );
    array[index] = value as never;
  });
  return array;
}

function codeOf(window: OpenWindow, op: unknown): number {
  const checked = window.operatorCodes.get(op);
  if (checked !== undefined) return checked;
  const code = ACCUMULATE_OPS.indexOf(op as AccumulateOp);
  if (code < 0) {
    const known = ACCUMULATE_OPS.map((name) => `"${name}"`).join(", ");
    throw new MpiError(
      "MPI_ERR_OP",
      `${describeValue(op)} is not an operator for windows: use one of ${known}`,
    );
  }
  kernelFor(op as AccumulateOp, window.type);
  window.operatorCodes.set(op, code);
  return code;
}

function transferTo(
  window: OpenWindow,
  call: string,
  options: TargetOptions | undefined,
  code: number,
): Transfer {
  ACCESS_OPTIONS.check(call, options);
  return new Transfer(window.checkRank(options?.target), code);
}

function launch(
  window: OpenWindow,
  operation: Operation,
  transfer: Transfer,
  count: number,
  done: () => void,
): void {
  const { channel, copy, epochs } = window;
  const { target } = transfer;
  const inFenceEpoch = epochs.checkAccess(operation.name, target);
  if ((transfer.code & ~FETCH) !== NOOP) checkWritable(window, target);
  if (inFenceEpoch) epochs.fence = "active";
  operation.peer = target;
  operation.byteLength = count * window.type.bytes;
  transfer.call = operation;
  transfer.trace = operation.observe()?.trace;
  transfer.onDone = done;
  // Nobody can have written to the public copy since the fence, so it equals the shadow.
  if (inFenceEpoch && copy && target === channel.rank && promisedNoPut(window.lastFence!, target))
    copy.serve(transfer);
  else window.outbox.transfer(transfer);
}

function launchFetch(
  window: OpenWindow,
  operation: Operation,
  transfer: Transfer,
  options: FetchOptions,
  given?: number,
): void {
  const into = options.into === undefined ? undefined : checkElements(window, options.into, "`into`");
  if (isView(into)) into.checkReceivable();
  const count = aim(window, operation.name, transfer, options, given ?? into?.length);
  if (into && into.length < count) {
    throw new MpiError(
      "MPI_ERR_TRUNCATE",
      `${operation.name} fetches ${count} elements, but \`into\` holds ${into.length}: pass a longer array`,
    );
  }
  const direct = isView(into) ? undefined : into;
  const sink = (transfer.sink = direct ?? allocateUnzeroed(window.type, count));
  launch(window, operation, transfer, count, () => {
    if (operation.ended) return;
    if (!isView(into)) return operation.resolve(sink.length > count ? sink.subarray(0, count) : sink);
    into.unpack(sink);
    operation.resolve(into.array);
  });
}

/** A put is an accumulate with "replace". */
export function accumulate(
  window: OpenWindow,
  name: "put" | "accumulate",
  data: Elements,
  op: AccumulateOp,
  options?: TargetOptions,
): Promise<unknown> {
  if (joinOpenBatch(window, data, op, options)) return Promise.resolve();
  let copied = false as boolean;
  const request = window.start(name, options?.signal, (operation) => {
    const transfer = transferTo(
      window,
      operation.name,
      options,
      name === "put" ? REPLACE : codeOf(window, op),
    );
    transfer.source = packed(window, data);
    const count = aim(window, name, transfer, options!, transfer.source.length);
    launch(window, operation, transfer, count, () => operation.resolve(undefined));
    copied = operation.ended;
  });
  // A call that has succeeded needs no watching, and a plain promise is awaited in one tick, not three.
  return copied ? Promise.resolve() : request;
}

export function get(window: OpenWindow, options?: FetchOptions): Promise<unknown> {
  return window.start("get", options?.signal, (operation) => {
    const transfer = transferTo(window, operation.name, options, NOOP | FETCH);
    const { count } = options!;
    if (count !== undefined && !(Number.isInteger(count) && count >= 0))
      throw new MpiError(
        "MPI_ERR_COUNT",
        `\`count\` must be a whole number, at least 0, not ${describeValue(count)}`,
      );
    launchFetch(window, operation, transfer, options!, count);
  });
}

export function getAccumulate(
  window: OpenWindow,
  data: Elements,
  op: AccumulateOp,
  options?: FetchOptions,
): Promise<unknown> {
  return window.start("getAccumulate", options?.signal, (operation) => {
    const transfer = transferTo(window, operation.name, options, codeOf(window, op) | FETCH);
    transfer.source = packed(window, data);
    launchFetch(window, operation, transfer, options!, transfer.source.length);
  });
}

function fetchOne(
  window: OpenWindow,
  operation: Operation,
  code: number,
  operands: unknown[],
  options?: TargetOptions,
): void {
  const transfer = transferTo(window, operation.name, options, code | FETCH);
  transfer.source = arrayOf(window, operands);
  const sink = (transfer.sink = new window.type.Array(1));
  aim(window, operation.name, transfer, options!, 1);
  launch(window, operation, transfer, 1, () => operation.resolve(sink[0]));
}

export function fetchAndOp(
  window: OpenWindow,
  value: unknown,
  op: AccumulateOp,
  options?: TargetOptions,
): Promise<unknown> {
  return window.start("fetchAndOp", options?.signal, (operation) =>
    fetchOne(window, operation, codeOf(window, op), op === "noop" ? [] : [value], options),
  );
}

export function compareAndSwap(
  window: OpenWindow,
  expected: unknown,
  value: unknown,
  options?: TargetOptions,
): Promise<unknown> {
  return window.start("compareAndSwap", options?.signal, (operation) =>
    fetchOne(window, operation, SWAP, [expected, value], options),
  );
}
