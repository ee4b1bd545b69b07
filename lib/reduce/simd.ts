// Kernels in WebAssembly SIMD. It reaches only its own memory, so the operands pass through it in cached blocks.
import { copyElements, elementTypeNamed } from "../element-types";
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

/** Undefined where WebAssembly cannot run, or has no lanes of the type. */
export function simdKernel(op: string, typeName: string): Kernel | undefined {
  if (instance === undefined) instance = instantiate();
  const combine = instance?.[`${typeName}.${op}`];
  if (instance === null || combine === undefined) return undefined;
  const { Array: Elements, bytes } = elementTypeNamed(typeName)!;
  const blockLength = BLOCK_BYTES / bytes;
  const leftBlock = new Elements(instance.memory.buffer, LEFT_ADDRESS, blockLength);
  const rightBlock = new Elements(instance.memory.buffer, RIGHT_ADDRESS, blockLength);
  return (out, left, right) => {
    const { buffer: leftBuffer, byteOffset: leftOffset } = left;
    const { buffer: rightBuffer, byteOffset: rightOffset } = right;
    const total = out.length;
    for (let at = 0; at < total; at += blockLength) {
      const length = Math.min(blockLength, total - at);
      copyElements(new Elements(leftBuffer, leftOffset + at * bytes, length), leftBlock);
      copyElements(new Elements(rightBuffer, rightOffset + at * bytes, length), rightBlock);
      combine(length * bytes);
      copyElements(length === blockLength ? leftBlock : leftBlock.subarray(0, length), out, at);
    }
  };
}
