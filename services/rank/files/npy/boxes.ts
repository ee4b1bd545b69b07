// The part of an array that one rank holds.
import type { Description } from "../../datatypes/description";
import { block, type Layout, repeat, sequence } from "../../datatypes/layout";
import { MpiError } from "../../../../lib/errors";
import { product } from "./header";

export interface Box {
  readonly start: readonly number[];
  readonly subshape: readonly number[];
}

export const listed = (numbers: readonly number[]): string => `[${numbers.join(", ")}]`;

/** A copy of the options `start` and `subshape`, to be fitted to a shape once that is known. */
export function boxIn(given: Description): (shape: readonly number[]) => Box {
  const [starts, lengths] = ["start", "subshape"].map((name) =>
    given.get(name) === undefined ? undefined : given.list(name, "counts"),
  );
  return (shape) => {
    const start = starts ?? shape.map(() => 0);
    const subshape = lengths ?? shape.map((length, axis) => Math.max(length - (start[axis] ?? 0), 0));
    if (start.length !== shape.length || subshape.length !== shape.length)
      given.refuse(
        `\`start\` and \`subshape\` must have ${shape.length} entries each, like the shape ${listed(shape)}`,
        "MPI_ERR_DIMS",
      );
    if (shape.some((length, axis) => start[axis]! + subshape[axis]! > length))
      given.refuse(
        `the box of ${listed(subshape)} at ${listed(start)} must fit in the shape ${listed(shape)}`,
      );
    return { start, subshape };
  };
}

/** The box in a row-major array whose items take `itemSize` positions each. */
export function layoutOfBox(shape: readonly number[], { start, subshape }: Box, itemSize: number): Layout {
  if (subshape.includes(0)) return block(0);
  let layout: Layout = block(itemSize);
  let [step, offset] = [itemSize, 0];
  for (let axis = shape.length - 1; axis >= 0; step *= shape[axis--]!) {
    layout = repeat(layout, subshape[axis]!, step);
    offset += start[axis]! * step;
  }
  return sequence([layout], [offset]);
}

/** The items of a whole row-major array, in column-major order. */
export function columnMajor(shape: readonly number[], itemSize: number): Layout {
  return shape.reduce<Layout>(
    (layout, length, axis) => repeat(layout, length, itemSize * product(shape.slice(axis + 1))),
    block(itemSize),
  );
}

function holds({ start, subshape }: Box, axis: number, index: number): boolean {
  return index >= start[axis]! && index < start[axis]! + subshape[axis]!;
}

/** Each rank compares only its own box with the others, so that no rank has all pairs to try. */
export function checkApart(boxes: readonly (Box | undefined)[], rank: number): void {
  const own = boxes[rank]!;
  for (const [other, theirs] of boxes.entries()) {
    if (other === rank || theirs === undefined) continue;
    const corner = own.start.map((index, axis) => Math.max(index, theirs.start[axis]!));
    if (!corner.every((index, axis) => holds(own, axis, index) && holds(theirs, axis, index))) continue;
    throw new MpiError(
      "MPI_ERR_ARG",
      `the blocks of ranks ${rank} and ${other} overlap at ${listed(corner)}: give each element to one rank, and leave out halos`,
    );
  }
}

/** The first index that none of these boxes holds, if they do not overlap. */
export function firstGap(shape: readonly number[], boxes: readonly Box[]): number[] | undefined {
  const lacksSome = (within: readonly Box[], axis: number): boolean =>
    within.reduce((sum, { subshape }) => sum + product(subshape.slice(axis)), 0) < product(shape.slice(axis));
  if (!lacksSome(boxes, 0)) return undefined;
  let crossing = boxes;
  return shape.map((_, axis) => {
    // A gap starts at the array's edge, or where a box ends.
    const edges = [0, ...new Set(crossing.map(({ start, subshape }) => start[axis]! + subshape[axis]!))];
    const at = (index: number): Box[] => crossing.filter((box) => holds(box, axis, index));
    const index = edges.sort((a, b) => a - b).find((edge) => lacksSome(at(edge), axis + 1))!;
    crossing = at(index);
    return index;
  });
}
