// Going through a layout's positions in order.
import type { Layout, Repeat, Sequence } from "./layout";

export interface Visitor {
  /** Takes `count` stretches of `length` positions, the first at `start` and each `stride` after the last. */
  visit(start: number, length: number, count: number, stride: number): void;
}

/** Visits the `from`th up to the `to`th position of a layout at `base`, where `from < to`. Seeking is cheap. */
export function walk(layout: Layout, base: number, from: number, to: number, visitor: Visitor): void {
  if (layout.kind === "block") visitor.visit(base + from, to - from, 1, 0);
  else if (layout.kind === "repeat") walkRepeat(layout, base, from, to, visitor);
  else walkSequence(layout, base, from, to, visitor);
}

function walkRepeat(
  { item, stride }: Repeat,
  base: number,
  from: number,
  to: number,
  visitor: Visitor,
): void {
  const { size } = item;
  for (let i = Math.floor(from / size); i * size < to;) {
    const start = i * size;
    if (item.kind === "block" && start >= from && start + size <= to) {
      const count = Math.floor((to - start) / size);
      visitor.visit(base + i * stride, size, count, stride);
      i += count;
    } else {
      walk(item, base + i * stride, Math.max(from - start, 0), Math.min(to - start, size), visitor);
      i++;
    }
  }
}

function walkSequence(layout: Sequence, base: number, from: number, to: number, visitor: Visitor): void {
  const { items, offsets, ends } = layout;
  for (let i = from === 0 ? 0 : firstAbove(ends, from); from < to; from = ends[i++]!) {
    const item = items[i]!;
    const start = ends[i]! - item.size;
    walk(item, base + offsets[i]!, from - start, Math.min(to - start, item.size), visitor);
  }
}

function firstAbove(ascending: readonly number[], value: number): number {
  let [low, high] = [0, ascending.length];
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (ascending[middle]! > value) high = middle;
    else low = middle + 1;
  }
  return low;
}

/** Neighbouring positions that a datatype selects. */
export interface Run {
  offset: number;
  length: number;
}

/** The longest runs of a layout at `base`, in order and lazily. */
export function* runsOf(layout: Layout, base: number): Generator<Run, void> {
  let run: Run = { offset: base, length: 0 };
  for (const next of blocksOf(layout, base)) {
    if (next.offset === run.offset + run.length) run.length += next.length;
    else {
      if (run.length > 0) yield run;
      run = next;
    }
  }
  if (run.length > 0) yield run;
}

function* blocksOf(layout: Layout, base: number): Generator<Run, void> {
  if (layout.kind === "block") {
    yield { offset: base, length: layout.size };
    return;
  }
  const repeats = layout.kind === "repeat";
  for (let i = 0; i < (repeats ? layout.count : layout.items.length); i++) {
    const item = repeats ? layout.item : layout.items[i]!;
    const offset = base + (repeats ? i * layout.stride : layout.offsets[i]!);
    if (item.kind === "block") yield { offset, length: item.size };
    else yield* blocksOf(item, offset);
  }
}
