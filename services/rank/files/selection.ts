// The bytes of a file that one rank's call selects. They ascend, so any range of the file holds one stretch of
// the rank's data, which can be sent or written from where it lies.
import { block, type Layout, repeat, sequence } from "../datatypes/layout";
import { walk } from "../datatypes/walk";
import type { TypedArray } from "../../../lib/element-types";

/** Places in a stripe, four numbers for each group of equal pieces: start, length, count and stride. */
export type Pieces = Int32Array;

/** What one rank reads or writes in one call. */
export interface FileAccess {
  readonly selection: Selection;
  /** The selected bytes, one after another. */
  readonly data: TypedArray;
}

/** Whether a layout selects its positions in rising order, and none twice. */
export function ascends(layout: Layout, shown = new Set<Layout>()): boolean {
  // Nodes are shared, so without `shown` the work could double at each level.
  if (layout.kind === "block" || shown.has(layout)) return true;
  shown.add(layout);
  if (layout.kind === "repeat")
    return layout.stride >= layout.item.high - layout.item.low && ascends(layout.item, shown);
  const { items, offsets } = layout;
  return items.every(
    (item, i) =>
      (i === 0 || offsets[i]! + item.low >= offsets[i - 1]! + items[i - 1]!.high) && ascends(item, shown),
  );
}

/** The mean length of a layout's contiguous pieces. */
function meanPieceLength(layout: Layout): number {
  const counts = new Map<Layout, number>();
  const countOf = (node: Layout): number => {
    if (node.kind === "block") return 1;
    const count =
      counts.get(node) ??
      (node.kind === "repeat"
        ? node.count * countOf(node.item)
        : node.items.reduce((sum, item) => sum + countOf(item), 0));
    counts.set(node, count);
    return count;
  };
  return layout.size / countOf(layout);
}

export function layoutOf(pieces: Pieces): Layout {
  const [parts, offsets]: [Layout[], number[]] = [[], []];
  for (let at = 0; at < pieces.length; at += 4) {
    offsets.push(pieces[at]!);
    parts.push(repeat(block(pieces[at + 1]!), pieces[at + 2]!, pieces[at + 3]!));
  }
  return sequence(parts, offsets);
}

/** An index counts the selected bytes from 0, and a position counts the file's. */
export class Selection {
  readonly length: number;
  readonly #layout: Layout;
  readonly #base: number;
  readonly #skipped: number;

  /** Of an ascending layout of bytes at the position `base`, it is the `length` that follow the first `skipped`. */
  constructor(layout: Layout, base: number, skipped = 0, length = layout.size) {
    this.length = length;
    this.#layout = layout;
    this.#base = base;
    this.#skipped = skipped;
  }

  /** About how many bytes lie together. */
  get pieceBytes(): number {
    return Math.min(meanPieceLength(this.#layout), this.length);
  }

  prefix(length: number): Selection {
    return new Selection(this.#layout, this.#base, this.#skipped, length);
  }

  /** Infinity past the last byte. */
  positionOf(index: number): number {
    let position = Infinity;
    const at = this.#skipped + index;
    if (index < this.length)
      walk(this.#layout, this.#base, at, at + 1, { visit: (start) => (position = start) });
    return position;
  }

  /** How many of the bytes lie before `position`. */
  countBefore(position: number): number {
    let [low, high] = [0, this.length];
    while (low < high) {
      const middle = Math.floor((low + high) / 2);
      if (this.positionOf(middle) < position) low = middle + 1;
      else high = middle;
    }
    return low;
  }

  /** The places of the bytes from index `from` up to `to`, in the stripe that starts at the position `origin`. */
  piecesOf(from: number, to: number, origin: number): Pieces {
    const numbers: number[] = [];
    walk(this.#layout, this.#base - origin, this.#skipped + from, this.#skipped + to, {
      visit: (start, length, count, stride) => numbers.push(start, length, count, count > 1 ? stride : 0),
    });
    return Int32Array.from(numbers);
  }
}
