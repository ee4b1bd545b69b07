// The same operators as WebAssembly SIMD. Each function, exported as "Float64Array.sum" and so on, takes a number
// of bytes, and combines the left block with the right one, into the left.
import loadWabt from "wabt";

/** Two blocks fit in a first-level cache. Smaller ones pay more for calls, and larger ones gain nothing. */
const BLOCK_BYTES = 16384;
/**
 * Large arrays start 16 bytes into a page. On AMD Zen 3, memcpy is 20 times slower when its target lies up to 31
 * bytes after its source within a page, so the blocks keep away from there.
 */
const LEFT_ADDRESS = 2048;
const RIGHT_ADDRESS = LEFT_ADDRESS + BLOCK_BYTES;
const UNROLL = 4;
const A = "(local.get $a)";
const B = "(local.get $b)";

/** For each operator, the text of `a op b`. */
function expressions({ kind, bits }) {
  const shape = `${kind === "f" ? "f" : "i"}${bits}x${128 / bits}`;
  const splat = (value) => `(v128.const ${shape}${` ${value}`.repeat(128 / bits)})`;
  const lanes = (name, a = A, b = B) => `(${shape}.${name} ${a} ${b})`;
  const bitwise = (name, a = A, b = B) => `(v128.${name} ${a} ${b})`;
  const logical = (name) =>
    bitwise("and", bitwise(name, lanes("ne", A, splat(0)), lanes("ne", B, splat(0))), splat(1));
  const shared = {
    sum: lanes("add"),
    prod: lanes("mul"),
    land: logical("and"),
    lor: logical("or"),
    lxor: logical("xor"),
  };
  if (kind === "f") {
    // Taking both orders gives -0 < +0 with half the instructions of `min`, and any NaN becomes the canonical one.
    const both = (name, merge) => bitwise(merge, lanes(name), lanes(name, B, A));
    const ordered = bitwise("and", lanes("eq", A, A), lanes("eq", B, B));
    const orNaN = (value) => `(v128.bitselect ${value} ${splat("nan")} ${ordered})`;
    return { ...shared, min: orNaN(both("pmin", "or")), max: orNaN(both("pmax", "and")) };
  }
  const all = { ...shared, band: bitwise("and"), bor: bitwise("or"), bxor: bitwise("xor") };
  if (bits === 64) {
    // There is only a signed comparison; flipping the top bits makes it an unsigned one.
    const signed = (value) => (kind === "s" ? value : bitwise("xor", value, splat("0x8000000000000000")));
    const pick = (name) => `(v128.bitselect ${A} ${B} ${lanes(name, signed(A), signed(B))})`;
    return { ...all, min: pick("lt_s"), max: pick("gt_s") };
  }
  if (bits === 8) {
    // There is no product of bytes, so even and odd ones are multiplied as 16-bit lanes.
    const low = `(v128.const i16x8${" 255".repeat(8)})`;
    const odd = `(i16x8.mul (i16x8.shr_u ${A} (i32.const 8)) ${bitwise("andnot", B, low)})`;
    all.prod = bitwise("or", bitwise("and", `(i16x8.mul ${A} ${B})`, low), odd);
  }
  return { ...all, min: lanes(`min_${kind}`), max: lanes(`max_${kind}`) };
}

function loop(name, expression) {
  const step = (_, k) => `
    (local.set $a (v128.load offset=${LEFT_ADDRESS + 16 * k} (local.get $at)))
    (local.set $b (v128.load offset=${RIGHT_ADDRESS + 16 * k} (local.get $at)))
    (v128.store offset=${LEFT_ADDRESS + 16 * k} (local.get $at) ${expression})`;
  return `(func (export "${name}") (param $bytes i32) (local $at i32) (local $a v128) (local $b v128)
    (loop $next ${Array.from({ length: UNROLL }, step).join("")}
      (local.set $at (i32.add (local.get $at) (i32.const ${16 * UNROLL})))
      (br_if $next (i32.lt_u (local.get $at) (local.get $bytes)))))`;
}

export async function simdSource(types) {
  const functions = types.flatMap((type) =>
    Object.entries(expressions(type)).map(([op, expression]) => loop(`${type.name}.${op}`, expression)),
  );
  const text = `(module (memory (export "memory") 1 1) ${functions.join("\n")})`;
  const { buffer } = (await loadWabt()).parseWat("kernels.wat", text).toBinary({});
  return `export const BLOCK_BYTES = ${BLOCK_BYTES};
export const LEFT_ADDRESS = ${LEFT_ADDRESS};
export const RIGHT_ADDRESS = ${RIGHT_ADDRESS};
export const MODULE_BASE64: string = "${Buffer.from(buffer).toString("base64")}";
`;
}
