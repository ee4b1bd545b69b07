// The positions that a datatype selects, in order, as a tree. A regular pattern is one node whatever its count.

interface Node {
  /** How many positions it selects. */
  readonly size: number;
  /** The least position, and one past the greatest. */
  readonly low: number;
  readonly high: number;
}

/** The positions 0 to size - 1. */
export interface Block extends Node {
  readonly kind: "block";
}

export interface Repeat extends Node {
  readonly kind: "repeat";
  readonly count: number;
  readonly stride: number;
  readonly item: Layout;
}

export interface Sequence extends Node {
  readonly kind: "sequence";
  readonly items: readonly Layout[];
  readonly offsets: readonly number[];
  /** The total size of the items up to and including each. */
  readonly ends: readonly number[];
}

/** Only a block may be empty. */
export type Layout = Block | Repeat | Sequence;

export function block(size: number): Block {
  return { kind: "block", size, low: 0, high: size };
}

export function repeat(item: Layout, count: number, stride: number): Layout {
  if (count === 1) return item;
  const size = count * item.size;
  if (size === 0 || (item.kind === "block" && stride === item.size)) return block(size);
  if (item.kind === "repeat" && stride === item.count * item.stride) {
    return repeat(item.item, count * item.count, item.stride);
  }
  const reach = (count - 1) * stride;
  const low = item.low + Math.min(reach, 0);
  return { kind: "repeat", size, low, high: item.high + Math.max(reach, 0), count, stride, item };
}

/** Each of `parts` at its offset. Blocks that touch become one. */
export function sequence(parts: readonly Layout[], partOffsets: readonly number[]): Layout {
  const items: Layout[] = [];
  const offsets: number[] = [];
  const ends: number[] = [];
  let [size, low, high] = [0, Infinity, -Infinity];
  parts.forEach((part, i) => {
    if (part.size === 0) return;
    const offset = partOffsets[i]!;
    size += part.size;
    low = Math.min(low, offset + part.low);
    high = Math.max(high, offset + part.high);
    const last = items.at(-1);
    if (last?.kind === "block" && part.kind === "block" && offsets.at(-1)! + last.size === offset) {
      items[items.length - 1] = block(last.size + part.size);
      ends[ends.length - 1] = size;
    } else {
      items.push(part);
      offsets.push(offset);
      ends.push(size);
    }
  });
  if (size === 0) return block(0);
  if (items.length === 1 && offsets[0] === 0) return items[0]!;
  return { kind: "sequence", size, low, high, items, offsets, ends };
}

/** The same selection when each position is `factor` finer ones. */
export function scaled(layout: Layout, factor: number, done = new Map<Layout, Layout>()): Layout {
  if (layout.kind === "block") return block(layout.size * factor);
  // Nodes are shared, so without `done` the work could double at each level.
  let result = done.get(layout);
  result ??=
    layout.kind === "repeat"
      ? repeat(scaled(layout.item, factor, done), layout.count, layout.stride * factor)
      : sequence(
          layout.items.map((item) => scaled(item, factor, done)),
          layout.offsets.map((offset) => offset * factor),
        );
  done.set(layout, result);
  return result;
}
