// The datatypes that are measured in elements. Lengths, strides and displacements count copies of `of`.
import { describeValue } from "../../../lib/describe-value";
import { innerOf, joined, repeated } from "./compose";
import { Datatype, type Definition } from "./datatype";
import { Description } from "./description";
import { sequence } from "./layout";

const MAX_DIMENSIONS = 32;

/** MPI_Type_contiguous: `count` copies in a row. */
export function contiguous(options: { count: number; of?: Datatype }): Datatype {
  const given = new Description("datatype.contiguous", options, ["count", "of"]);
  return new Datatype(repeated(innerOf(given), given.count("count")));
}

/** MPI_Type_vector: `count` blocks of `blockLength` (default 1), whose starts are `stride` apart. */
export function vector(options: {
  count: number;
  blockLength?: number;
  stride: number;
  of?: Datatype;
}): Datatype {
  const given = new Description("datatype.vector", options, ["count", "blockLength", "stride", "of"]);
  const of = innerOf(given);
  const oneBlock = repeated(of, given.count("blockLength", 1));
  return new Datatype(repeated(oneBlock, given.count("count"), given.integer("stride") * of.extent));
}

/**
 * MPI_Type_indexed: a block at each of `displs`, in that order. `blockLengths` has a length for each, or is one
 * length for all (default 1), as in MPI_Type_create_indexed_block.
 */
export function indexed(options: {
  displs: ArrayLike<number>;
  blockLengths?: ArrayLike<number> | number;
  of?: Datatype;
}): Datatype {
  const given = new Description("datatype.indexed", options, ["displs", "blockLengths", "of"]);
  const of = innerOf(given);
  const displs = given.list("displs", "integers");
  const lengths =
    typeof given.get("blockLengths") === "object"
      ? given.list("blockLengths", "counts")
      : new Array<number>(displs.length).fill(given.count("blockLengths", 1));
  if (lengths.length !== displs.length) {
    given.refuse(
      `there are ${displs.length} displs and ${lengths.length} blockLengths: give one for each block`,
    );
  }
  const blocks = new Map<number, Definition>();
  for (const length of lengths) if (!blocks.has(length)) blocks.set(length, repeated(of, length));
  const parts = lengths.map((length) => blocks.get(length)!);
  const offsets = displs.map((displ) => displ * of.extent);
  return new Datatype({ ...of, ...joined(parts, offsets) });
}

/** The options `sizes` and `order`, of a datatype that selects from an array of several dimensions. */
export function axesOf(given: Description): { sizes: number[]; innermostFirst: number[] } {
  const sizes = given.list("sizes", "counts");
  const order = given.get("order") ?? "C";
  if (order !== "C" && order !== "F")
    given.refuse(`\`order\` must be "C" or "F", not ${describeValue(order)}`);
  if (sizes.length === 0 || sizes.length > MAX_DIMENSIONS) {
    given.refuse(`\`sizes\` must have 1 to ${MAX_DIMENSIONS} dimensions, not ${sizes.length}`);
  }
  return { sizes, innermostFirst: order === "C" ? [...sizes.keys()].reverse() : [...sizes.keys()] };
}

/**
 * MPI_Type_create_subarray: the box of `subsizes` at `starts` in an array of `sizes`. In order "C", the default,
 * the last dimension is contiguous; in order "F", the first. Its extent is the whole array.
 */
export function subarray(options: {
  sizes: ArrayLike<number>;
  subsizes: ArrayLike<number>;
  starts: ArrayLike<number>;
  order?: "C" | "F";
  of?: Datatype;
}): Datatype {
  const given = new Description("datatype.subarray", options, ["sizes", "subsizes", "starts", "order", "of"]);
  const { sizes, innermostFirst } = axesOf(given);
  const subsizes = given.list("subsizes", "counts");
  const starts = given.list("starts", "counts");
  if (subsizes.length !== sizes.length || starts.length !== sizes.length) {
    given.refuse(`\`subsizes\` and \`starts\` must have ${sizes.length} entries each, like \`sizes\``);
  }
  let box = innerOf(given);
  let [step, offset] = [box.extent, 0];
  for (const axis of innermostFirst) {
    const [size, subsize, start] = [sizes[axis]!, subsizes[axis]!, starts[axis]!];
    if (start + subsize > size) {
      given.refuse(`in dimension ${axis}, start ${start} and subsize ${subsize} must fit in size ${size}`);
    }
    box = repeated(box, subsize, step);
    offset += start * step;
    step *= size;
  }
  return new Datatype({ ...box, layout: sequence([box.layout], [offset]), lowerBound: 0, extent: step });
}

/**
 * MPI_Type_create_resized: the same elements with another step between copies. A column with an extent of 1 is
 * followed by the next column, and with an extent of -1 by the one before.
 */
export function resized(options: { of?: Datatype; extent: number; lowerBound?: number }): Datatype {
  const given = new Description("datatype.resized", options, ["of", "extent", "lowerBound"]);
  const bounds = { extent: given.integer("extent"), lowerBound: given.integer("lowerBound", 0) };
  return new Datatype({ ...innerOf(given), ...bounds });
}
