// The reduction of arriving data, beside plain C loops at -O3. All types run in one process, as in a program that uses many.
import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { bytesOf, type ElementType, elementTypeNamed, type TypedArray } from "../../lib/element-types.js";
import { combineArriving } from "../../lib/reduce/arriving.js";
import { kernelFor } from "../../lib/reduce/operators.js";

export interface KernelRow {
  op: "sum" | "max";
  type: string;
  bytes: number;
  /** The median time of one pass over two operands into a third array. */
  seconds: number;
  /** Undefined where there is no C compiler. */
  secondsInC: number | undefined;
}

const TYPES = ["Float64Array", "Float32Array", "Int32Array", "BigInt64Array", "Uint8Array"];
const SIZES_BYTES = [2 ** 16, 2 ** 24];
const BATCH_BYTES = 2 ** 24;
const BATCHES = 11;
/** Odd, as data from a socket lies wherever its frame's head ends. C's operands are aligned. */
const FRAME_HEAD_BYTES = 37;

/** `cSourcePath` leads to loops.c, by default from the repository's root. */
export function measureKernels(cSourcePath = "bench/kernels/loops.c"): KernelRow[] {
  const folder = mkdtempSync(join(tmpdir(), "rankwire-kernels-"));
  try {
    const program = join(folder, "loops");
    const peer = compile(cSourcePath, program) ? program : undefined;
    return TYPES.flatMap((name) =>
      SIZES_BYTES.flatMap((bytes) => measure(elementTypeNamed(name)!, bytes, peer)),
    );
  } finally {
    rmSync(folder, { recursive: true });
  }
}

function compile(sourcePath: string, program: string): boolean {
  try {
    execFileSync("cc", ["-O3", sourcePath, "-o", program]);
    return true;
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === "ENOENT") return false;
    throw error;
  }
}

function measure(type: ElementType, bytes: number, peer: string | undefined): KernelRow[] {
  const own = randomArray(type, bytes);
  const arriving = new Uint8Array(FRAME_HEAD_BYTES + bytes).subarray(FRAME_HEAD_BYTES);
  arriving.set(bytesOf(randomArray(type, bytes)));
  const out = new type.Array(own.length);
  const repeats = BATCH_BYTES / bytes;
  return (["sum", "max"] as const).map((op) => {
    const kernel = kernelFor(op, type);
    const batches = Array.from({ length: BATCHES }, () => {
      const startMs = performance.now();
      for (let i = 0; i < repeats; i++) combineArriving(kernel, type, out, own, arriving, true);
      return (performance.now() - startMs) / 1000 / repeats;
    });
    const seconds = batches.sort((a, b) => a - b)[BATCHES >> 1]!;
    const peerArguments = [op, type.name, bytes, repeats, BATCHES].map(String);
    const secondsInC = peer === undefined ? undefined : Number(execFileSync(peer, peerArguments));
    return { op, type: type.name, bytes, seconds, secondsInC };
  });
}

function randomArray(type: ElementType, bytes: number): TypedArray {
  const array = new type.Array(bytes / type.bytes);
  const convert = type.name.startsWith("Big") ? BigInt : Number;
  for (let i = 0; i < array.length; i++) array[i] = convert(Math.floor(Math.random() * 100));
  return array;
}
