import fc from "fast-check";
import { NATIVE_TYPES } from "../../../test/support/element-types";
import { bytesOf } from "../../../lib/element-types";
import { datatype } from ".";

// The model is MPI's type map written out: a list of positions, with a lower and an upper bound.
const range = (count) => Array.from({ length: count }, (_, i) => i);
const extentOf = (map) => map.upper - map.lower;
const ELEMENT = { type: undefined, positions: [0], lower: 0, upper: 1 };

function joined(parts) {
  const bounded = parts.filter(([map]) => map.positions.length > 0 || extentOf(map) !== 0);
  return {
    positions: parts.flatMap(([map, at]) => map.positions.map((position) => position + at)),
    lower: bounded.length ? Math.min(...bounded.map(([map, at]) => map.lower + at)) + 0 : 0,
    upper: bounded.length ? Math.max(...bounded.map(([map, at]) => map.upper + at)) + 0 : 0,
  };
}

const copiesAt = (map, places) => joined(places.map((place) => [map, place * extentOf(map)]));

const small = fc.constantFrom(0, 1, 1, 2, 2, 2, 3, 3, 4);
const shift = fc.integer({ min: -4, max: 9 });

const derived = (inner) =>
  fc.oneof(
    fc.tuple(inner, small).map(([of, count]) => ({
      type: datatype.contiguous({ count, of: of.type }),
      ...copiesAt(of, range(count)),
    })),
    fc.tuple(inner, small, small, shift).map(([of, count, blockLength, stride]) => ({
      type: datatype.vector({ count, blockLength, stride, of: of.type }),
      ...copiesAt(
        of,
        range(count).flatMap((i) => range(blockLength).map((j) => i * stride + j)),
      ),
    })),
    fc.tuple(inner, fc.array(fc.tuple(shift, small), { maxLength: 4 })).map(([of, blocks]) => ({
      type: datatype.indexed({
        displs: blocks.map((b) => b[0]),
        blockLengths: blocks.map((b) => b[1]),
        of: of.type,
      }),
      ...copiesAt(
        of,
        blocks.flatMap(([displ, length]) => range(length).map((j) => displ + j)),
      ),
    })),
    fc.tuple(inner, shift, shift).map(([of, extent, lowerBound]) => ({
      type: datatype.resized({ of: of.type, extent, lowerBound }),
      positions: of.positions,
      lower: lowerBound,
      upper: lowerBound + extent,
    })),
    fc
      .tuple(
        inner,
        fc.array(fc.tuple(fc.nat(1), small, fc.nat(1)), { minLength: 1, maxLength: 3 }),
        fc.constantFrom("C", "F"),
      )
      .map(([of, axes, order]) => {
        const [starts, subsizes] = [0, 1].map((part) => axes.map((axis) => axis[part]));
        const sizes = axes.map(([before, within, after]) => before + within + after);
        let inside = [true];
        for (const [before, within, after] of order === "C" ? axes : axes.toReversed()) {
          inside = inside.flatMap((kept) =>
            range(before + within + after).map((i) => kept && i >= before && i < before + within),
          );
        }
        return {
          type: datatype.subarray({ sizes, subsizes, starts, order, of: of.type }),
          positions: copiesAt(
            of,
            range(inside.length).filter((i) => inside[i]),
          ).positions,
          lower: 0,
          upper: inside.length * extentOf(of) + 0,
        };
      }),
  );

const flat = derived(fc.constant(ELEMENT));
const elements = fc
  .oneof(flat, derived(flat), derived(derived(flat)))
  .filter((map) => map.positions.length < 400);

function structOf(item) {
  return fc
    .array(fc.tuple(item, fc.integer({ min: -12, max: 40 }), small), { maxLength: 3 })
    .map((fields) => {
      const map = joined(fields.map(([field, offset, count]) => [copiesAt(field, range(count)), offset]));
      const widest = Math.max(1, ...fields.map(([field]) => field.widest));
      while (extentOf(map) > 0 && extentOf(map) % widest !== 0) map.upper++;
      const entries = fields.map(([field, offset, count], i) => [
        `f${i}`,
        { ...field.options, offset, count },
      ]);
      const type = datatype.struct({ fields: Object.fromEntries(entries) });
      return { ...map, type, widest, options: { type } };
    });
}

const typedField = fc
  .tuple(fc.constantFrom(...NATIVE_TYPES), fc.oneof(fc.constant(ELEMENT), flat))
  .map(([{ Array, bytes }, of]) => ({
    positions: of.positions.flatMap((position) => range(bytes).map((byte) => position * bytes + byte)),
    lower: of.lower * bytes,
    upper: of.upper * bytes,
    widest: bytes,
    options: { type: Array, of: of.type },
  }));
const record = structOf(typedField);
const structs = fc
  .oneof(record, derived(record), structOf(fc.oneof(record, typedField)))
  .filter((map) => map.positions.length < 1000);

function agreesWithModel(map, elementType, count, chunk) {
  const { type } = map;
  expect([type.size, type.lowerBound, type.extent]).toEqual([map.positions.length, map.lower, extentOf(map)]);
  const relative = copiesAt(map, range(count)).positions;
  const offset = 0 - Math.min(0, ...relative);
  const positions = relative.map((position) => position + offset);
  const { bytes } = elementType;
  const array = new elementType.Array(Math.max(-1, ...positions) + 2).subarray(1);
  const memory = bytesOf(array);
  for (let i = 0; i < memory.length; i++) memory[i] = i % 251;
  const bytePositions = positions.flatMap((position) => range(bytes).map((byte) => position * bytes + byte));

  const view = type.over(array, { offset, count });
  expect(bytesOf(view.pack()).join()).toBe(bytePositions.map((i) => memory[i]).join());
  const runs = [...type.runs({ offset, count })];
  expect(runs.flatMap((run) => range(run.length).map((i) => run.offset + i)).join()).toBe(positions.join());
  expect(runs).toHaveLength(positions.filter((position, i) => position !== positions[i - 1] + 1).length);
  if (positions.length > 0)
    expect(() => type.over(array.subarray(1), { offset, count })).toThrow(/^MPI_ERR_BUFFER/);
  if (offset > 0) expect(() => type.over(array, { offset: offset - 1, count })).toThrow(/^MPI_ERR_BUFFER/);

  if (new Set(positions).size < positions.length)
    return expect(() => view.sink()).toThrow(/^MPI_ERR_TYPE.*twice/);
  const unaligned = Uint8Array.from(range(bytePositions.length + 1), (i) => 255 - (i % 241)).subarray(1);
  const expected = memory.slice();
  bytePositions.forEach((at, i) => (expected[at] = unaligned[i]));
  const sink = view.sink();
  sink.open(elementType.id, unaligned.length);
  for (let at = 0; at < unaligned.length; at += chunk * bytes)
    sink.write(at, unaligned.subarray(at, at + chunk * bytes));
  expect(sink.close()).toBe(array);
  expect(Buffer.compare(memory, expected)).toBe(0);
}

const chunks = fc.constantFrom(1, 2, 5, 11, 1000);

test("datatypes of elements agree with the type map", () => {
  const property = fc.property(elements, fc.constantFrom(...NATIVE_TYPES), small, chunks, agreesWithModel);
  fc.assert(property, { seed: 1, numRuns: 700 });
});

test("structs agree with the type map", () => {
  const property = fc.property(structs, fc.constant(NATIVE_TYPES[0]), small, chunks, agreesWithModel);
  fc.assert(property, { seed: 2, numRuns: 250 });
});

test("long blocks agree with the type map", () => {
  const type = datatype.vector({ count: 2, blockLength: 100, stride: 130 });
  const positions = range(230).filter((i) => i % 130 < 100);
  agreesWithModel({ type, positions, lower: 0, upper: 230 }, NATIVE_TYPES[8], 2, 77);
});

test("unpacking an array into a view of itself transposes it", () => {
  const matrix = Int32Array.of(1, 2, 3, 4, 5, 6);
  const column = datatype.resized({ of: datatype.vector({ count: 3, stride: 2 }), extent: 1 });
  column.over(matrix, { count: 2 }).unpack(matrix);
  expect([...matrix]).toEqual([1, 4, 2, 5, 3, 6]);
});

test("a shorter message fills the first selected elements", () => {
  const array = new Int8Array(4);
  datatype
    .indexed({ displs: [3, 0, 1] })
    .over(array)
    .unpack(Int8Array.of(7, 8));
  expect([...array]).toEqual([8, 0, 0, 7]);
});

test("a view of an array that was transferred away is refused", () => {
  const array = new Int8Array(4);
  const view = datatype.contiguous({ count: 4 }).over(array);
  structuredClone(array, { transfer: [array.buffer] });
  expect(() => view.pack()).toThrow(/^MPI_ERR_BUFFER/);
});
