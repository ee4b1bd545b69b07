// Writes the reduction loops to lib/reduce/generated/.
import { mkdirSync, writeFileSync } from "node:fs";
import { loopsSource } from "./generate-kernels/loops.mjs";
import { simdSource } from "./generate-kernels/simd.mjs";

/** `kind` is signed, unsigned or floating. */
const TYPES = [
  ["Int8", "Int16", "Int32", "BigInt64"].map((name) => [name, "s"]),
  ["Uint8", "Uint8Clamped", "Uint16", "Uint32", "BigUint64"].map((name) => [name, "u"]),
  ["Float16", "Float32", "Float64"].map((name) => [name, "f"]),
]
  .flat()
  .map(([name, kind]) => ({ name: `${name}Array`, kind, bits: Number(/\d+/.exec(name)) }));

const folder = new URL("../lib/reduce/generated/", import.meta.url);
mkdirSync(folder, { recursive: true });
writeFileSync(new URL("loops.ts", folder), loopsSource(TYPES));
// WebAssembly has no lanes of float16.
writeFileSync(
  new URL("simd.ts", folder),
  await simdSource(TYPES.filter(({ name }) => name !== "Float16Array")),
);
