// A distributed array in one file of NumPy's format, .npy.
import type { TypedArray } from "../../../../lib/element-types";
import type { Destination } from "../../datatypes/payloads";
import { fileCollective } from "../../files/collective-call";
import type { Dtype } from "../../files/npy/dtypes";
import {
  type ArrayBlock,
  type ArrayHeader,
  prepareReadArray,
  prepareReadArrayHeader,
} from "../../files/npy/read";
import { prepareWriteArray } from "../../files/npy/write";
import type { Communicator } from "../communicators/communicator";
import { channelOf } from "../communicators/state";
import type { Abortable, Filled } from "../point-to-point/message-types";

export type { ArrayBlock, ArrayHeader, Dtype };

/** The part of an array that one rank holds. */
export interface BoxOptions extends Abortable {
  /** The index of the box's first element. The default is zeros. */
  start?: ArrayLike<number> | undefined;
  /** The box's length in each dimension. The default reaches to the end of the array. */
  subshape?: ArrayLike<number> | undefined;
}

/** Options of writeArray. */
export interface WriteArrayOptions extends BoxOptions {
  /** The length of each dimension of the whole array. */
  shape: ArrayLike<number>;
  /** Needed only for "bool", "complex64" and "complex128". The default is the block's own type. */
  dtype?: Dtype | undefined;
}

/** Options of readArray. */
export interface ReadArrayOptions extends BoxOptions {
  /** Takes the elements in place of a new array. */
  into?: Destination | undefined;
}

/**
 * Writes one .npy file from every rank's block, which is in row-major order. The blocks must hold each element of
 * the array once. The file is replaced in one step, so a failure or a kill leaves the old one. It is collective.
 */
export function writeArray(
  world: Communicator,
  path: string,
  block: Destination,
  options: WriteArrayOptions,
): Promise<void>;
export function writeArray(
  world: Communicator,
  path: string,
  block: unknown,
  options?: WriteArrayOptions,
): Promise<void> {
  return fileCollective(channelOf(world), { name: "writeArray", path, signal: options?.signal }, () =>
    prepareWriteArray(path, block, options),
  );
}

/** Reads a box of a .npy file, or by default all of it. It is collective, and the ranks' boxes may overlap. */
export function readArray<Into extends Destination>(
  world: Communicator,
  path: string,
  options: ReadArrayOptions & { into: Into },
): Promise<ArrayBlock<Filled<Into>>>;
export function readArray<A extends TypedArray = TypedArray>(
  world: Communicator,
  path: string,
  options?: ReadArrayOptions,
): Promise<ArrayBlock<A>>;
export function readArray(
  world: Communicator,
  path: string,
  options?: ReadArrayOptions,
): Promise<ArrayBlock> {
  return fileCollective(channelOf(world), { name: "readArray", path, signal: options?.signal }, () =>
    prepareReadArray(path, options),
  );
}

/** The shape and the type of a .npy file's array, by which the ranks can choose their boxes. It is collective. */
export function readArrayHeader(
  world: Communicator,
  path: string,
  options?: Abortable,
): Promise<ArrayHeader> {
  return fileCollective(channelOf(world), { name: "readArrayHeader", path, signal: options?.signal }, () =>
    prepareReadArrayHeader(path, options),
  );
}
