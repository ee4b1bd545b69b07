import type { Layout, Repeat } from "./layout";
import { walk } from "./walk";

/** Whether a layout selects some position twice. */
export function overlaps(layout: Layout): boolean {
  if (layout.size > layout.high - layout.low) return true;
  return !isPlainlyDisjoint(layout) && marksTwice(layout);
}

/** Settles the usual patterns from their description alone. False means "not shown". */
function isPlainlyDisjoint(layout: Layout): boolean {
  if (layout.kind === "block") return true;
  if (layout.kind === "sequence") {
    const { items, offsets } = layout;
    const ascends = (item: Layout, i: number): boolean =>
      i === 0 || offsets[i]! + item.low >= offsets[i - 1]! + items[i - 1]!.high;
    return items.every((item, i) => ascends(item, i) && (item === items[i - 1] || isPlainlyDisjoint(item)));
  }
  // Nested repeats select the same positions in any order, so interleaved columns are rows in disguise.
  const repeats: Repeat[] = [];
  let item: Layout = layout;
  for (; item.kind === "repeat"; item = item.item) repeats.push(item);
  let span = item.high - item.low;
  for (const { count, stride } of repeats.sort((a, b) => Math.abs(a.stride) - Math.abs(b.stride))) {
    if (Math.abs(stride) < span) return false;
    span += (count - 1) * Math.abs(stride);
  }
  return !overlaps(item);
}

/** The exact answer, for a bit of memory for each position in the layout's span. */
function marksTwice(layout: Layout): boolean {
  const marks = new Uint8Array(Math.ceil((layout.high - layout.low) / 8));
  let twice = 0;
  walk(layout, -layout.low, 0, layout.size, {
    visit(start, length, count, stride) {
      for (; count > 0; count--, start += stride) {
        for (let position = start; position < start + length; position++) {
          const byte = Math.floor(position / 8);
          twice |= marks[byte]! & (1 << (position & 7));
          marks[byte]! |= 1 << (position & 7);
        }
      }
    },
  });
  return twice !== 0;
}
