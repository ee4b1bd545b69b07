// Kernels in WebAssembly SIMD. It reaches only its own memory, so the operands pass through it in cached blocks.
import { copyBytes } from "../copy-bytes";
import { bytesOf } from "../element-types";
import { BLOCK_BYTES, LEFT_ADDRESS, MODULE_BASE64, RIGHT_ADDRESS } from "./generated/simd";
import type { Kernel } from "./kernels";

type Exports = { memory: { buffer: ArrayBuffer } } & Record<string, (bytes: number) => void>;

declare const WebAssembly: {
  Module: new (bytes: Uint8Array) => object;
  Instance: new (module: object) => { exports: Exports };
};

/** Made on first use. Its memory carries nothing from one call to the next, so a thread's ranks can share it. */
let instance: Exports | null | undefined;

function instantiate(): Exports | null {
  try {
    return new WebAssembly.Instance(new WebAssembly.Module(Buffer.from(MODULE_BASE64, "base64"))).exports;
  } catch {
    // As under --jitless or `ulimit -v`, or on a processor without SIMD.
    return null;
  }
}

/** Undefined where WebAssembly cannot run, or has no lanes of the type. An operand may be the bytes of its elements. */
export function simdKernel(op: string, typeName: string): Kernel | undefined {
  if (instance === undefined) instance = instantiate();
  const combine = instance?.[`${typeName}.${op}`];
  if (instance === null || combine === undefined) return undefined;
  const leftBlock = new Uint8Array(instance.memory.buffer, LEFT_ADDRESS, BLOCK_BYTES);
  const rightBlock = new Uint8Array(instance.memory.buffer, RIGHT_ADDRESS, BLOCK_BYTES);
  return (out, left, right) => {
    for (let at = 0; at < out.byteLength; at += BLOCK_BYTES) {
      const length = Math.min(BLOCK_BYTES, out.byteLength - at);
      const isWhole = length === BLOCK_BYTES;
      const result = isWhole ? leftBlock : leftBlock.subarray(0, length);
      copyBytes(bytesOf(left, at, length), result);
      copyBytes(bytesOf(right, at, length), isWhole ? rightBlock : rightBlock.subarray(0, length));
      combine(length);
      copyBytes(result, bytesOf(out, at, length));
    }
  };
}
