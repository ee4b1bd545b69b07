import { describeValue } from "../../../lib/describe-value";
import { innerOf } from "./compose";
import { axesOf } from "./constructors";
import { Datatype } from "./datatype";
import { Description, isRecord } from "./description";
import { type Layout, repeat, sequence } from "./layout";

/**
 * How one dimension is dealt out. "block" gives each rank one block of the rounded-up share, "cyclic" deals single
 * elements, and "none" does not divide.
 */
export type Distribution =
  | "block"
  | "cyclic"
  | "none"
  | {
      /** Each rank gets one block of this length. */
      block: number;
    }
  | {
      /** Blocks of this length are dealt round the ranks. */
      cyclic: number;
    };

/** Every distribution deals blocks round the ranks. This is their length. */
function blockLengthOf(
  given: Description,
  distribution: unknown,
  axis: number,
  size: number,
  ranks: number,
): number {
  const name = `\`distributions[${axis}]\``;
  if (distribution === "cyclic") return 1;
  if (distribution === "none" && ranks > 1)
    given.refuse(`${name} is "none", so \`dims[${axis}]\` must be 1, not ${ranks}`);
  if (distribution === "block" || distribution === "none") return Math.max(Math.ceil(size / ranks), 1);
  const [[kind, length] = [], ...more] = isRecord(distribution) ? Object.entries(distribution) : [];
  if (
    (kind !== "block" && kind !== "cyclic") ||
    more.length > 0 ||
    !Number.isSafeInteger(length) ||
    (length as number) < 1
  )
    given.refuse(
      `${name} must be "block", "cyclic", "none", { block: n } or { cyclic: n } with n from 1, not ${describeValue(distribution)}`,
    );
  if (kind === "block" && (length as number) * ranks < size)
    given.refuse(`in dimension ${axis}, ${ranks} blocks of ${length as number} do not cover size ${size}`);
  return length as number;
}

/**
 * MPI_Type_create_darray: the elements that `rank` owns of an array of `sizes`, which is dealt out over a row-major
 * grid of `dims` ranks, as in ScaLAPACK. `order` is the array's, as in `subarray`. Its extent is the whole array.
 */
export function darray(options: {
  sizes: ArrayLike<number>;
  distributions: readonly Distribution[];
  dims: ArrayLike<number>;
  rank: number;
  order?: "C" | "F";
  of?: Datatype;
}): Datatype {
  const given: Description = new Description("datatype.darray", options, [
    "sizes",
    "distributions",
    "dims",
    "rank",
    "order",
    "of",
  ]);
  const { sizes, innermostFirst } = axesOf(given);
  const [distributions, dims, rank] = [
    given.get("distributions"),
    given.list("dims", "counts"),
    given.count("rank"),
  ];
  if (!Array.isArray(distributions) || distributions.length !== sizes.length || dims.length !== sizes.length)
    given.refuse(
      `\`distributions\` and \`dims\` must be lists of ${sizes.length} entries each, like \`sizes\``,
    );
  const ranksFrom = (axis: number): number => dims.slice(axis).reduce((product, ranks) => product * ranks, 1);
  if (rank >= ranksFrom(0))
    given.refuse(`\`rank\` is ${rank}, but \`dims\` makes ${ranksFrom(0)} ranks`, "MPI_ERR_RANK");

  const of = innerOf(given);
  let layout: Layout = of.layout;
  let step = of.extent;
  for (const axis of innermostFirst) {
    const [size, ranks] = [sizes[axis]!, dims[axis]!];
    const length = blockLengthOf(given, distributions[axis], axis, size, ranks);
    const first = (Math.floor(rank / ranksFrom(axis + 1)) % ranks) * length;
    const period = ranks * length;
    const wholeBlocks = Math.max(Math.floor((size - first - length) / period) + 1, 0);
    const last = first + wholeBlocks * period;
    layout = sequence(
      [
        repeat(repeat(layout, length, step), wholeBlocks, period * step),
        repeat(layout, Math.max(size - last, 0), step),
      ],
      [first * step, last * step],
    );
    step *= size;
  }
  return new Datatype({ ...of, layout, lowerBound: 0, extent: step });
}
