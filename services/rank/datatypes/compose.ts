// The two ways in which MPI builds one type map from others, with their bounds.
import { describeValue } from "../../../lib/describe-value";
import { type Definition, isDatatype } from "./datatype";
import type { Description } from "./description";
import { block, repeat, sequence } from "./layout";

const ELEMENT: Definition = { layout: block(1), lowerBound: 0, extent: 1, alignmentBytes: 0, nesting: 0 };

/** The option `of`, one level deeper. Without it, a single element. */
export function innerOf(given: Description, name = "of"): Definition {
  const of = given.get(name);
  if (of !== undefined && !isDatatype(of)) {
    given.refuse(
      `\`${name}\` must be a datatype, not ${describeValue(of)}: leave it out for single elements`,
      "MPI_ERR_TYPE",
    );
  }
  const inner = of?.definition ?? ELEMENT;
  return { ...inner, nesting: inner.nesting + 1 };
}

export function repeated(item: Definition, count: number, stride = item.extent): Definition {
  const layout = repeat(item.layout, count, stride);
  if (count === 0 || isVoid(item)) return { ...item, layout, lowerBound: 0, extent: 0 };
  const reach = (count - 1) * stride;
  const lowerBound = item.lowerBound + Math.min(reach, 0);
  return { ...item, layout, lowerBound, extent: item.extent + Math.abs(reach) };
}

/** Each part at its offset. A part of negative extent has its upper bound below its lower, and so may the whole. */
export function joined(
  parts: readonly Definition[],
  offsets: readonly number[],
): Pick<Definition, "layout" | "lowerBound" | "extent"> {
  let [lower, upper] = [Infinity, -Infinity];
  parts.forEach((part, i) => {
    if (isVoid(part)) return;
    lower = Math.min(lower, offsets[i]! + part.lowerBound);
    upper = Math.max(upper, offsets[i]! + part.lowerBound + part.extent);
  });
  const layouts = parts.map((part) => part.layout);
  const bounds =
    lower === Infinity ? { lowerBound: 0, extent: 0 } : { lowerBound: lower, extent: upper - lower };
  return { layout: sequence(layouts, offsets), ...bounds };
}

/** A type with no elements and no extent has no bounds to contribute. */
function isVoid({ layout, extent }: Definition): boolean {
  return layout.size === 0 && extent === 0;
}
