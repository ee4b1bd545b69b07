// Which options each collective takes.
import { describeValue } from "../../../../lib/describe-value";
import { MpiError } from "../../../../lib/errors";
import { OptionNames, type Warner } from "../../../../lib/option-names";

/** The options of all collectives, each with what to write where it is ignored. */
const INSTEAD = {
  root: "the call has no root, so leave it out",
  into: "use the result that the call resolves with",
  count: "leave it out, and to pass a part of an array use `subarray`",
  counts: "leave it out, as the lengths come from the data",
  displs: "leave it out, and to choose places use a datatype's view",
  sendDispls: "it is for alltoallv, so leave it out",
  commutative: "it is for a reduction by a function, so leave it out",
  exact: 'it is for a reduction by "sum", so leave it out',
  complex: 'it is for a reduction by "sum" or "prod", so leave it out',
  data: "pass the data as the first argument",
};

type Name = keyof typeof INSTEAD;

/** The result of a `v` form may be spread into the options of the call that answers it. */
function isOfResult(name: string, options: object): boolean {
  return (name === "data" || name === "counts") && "data" in options && "counts" in options;
}

/** The options of one collective. */
export class CollectiveOptionNames {
  readonly #call: string;
  readonly #names: OptionNames;
  readonly #namesOfInit: OptionNames;
  readonly #givesList: boolean;

  /** A call that `givesList`, or an entry of one, has no place for it in one array. */
  constructor(call: string, names: readonly (Name | "algorithm")[], givesList: boolean) {
    this.#call = call;
    this.#givesList = givesList;
    const all = [...names, "label", "signal"];
    this.#namesOfInit = new OptionNames(all);
    this.#names = new OptionNames(all, {
      ignored: INSTEAD,
      // A call with only one algorithm refuses `algorithm` in words of its own.
      excuses: (name, options) => name === "algorithm" || isOfResult(name, options),
    });
  }

  check(options: object, warner: Warner): void {
    this.#checkForm(options);
    this.#names.check(this.#call, options, warner);
  }

  /** The persistent form refuses the options that the plain call only warns of. */
  checkInit(options: object): void {
    this.#checkForm(options);
    this.#namesOfInit.check(`${this.#call}Init`, options);
  }

  #checkForm(options: object): void {
    const call = this.#call;
    if (typeof options !== "object" || ArrayBuffer.isView(options)) {
      throw new MpiError(
        "MPI_ERR_ARG",
        `${call} takes one object of options last, such as { root } or { into }, not ${describeValue(options)}`,
      );
    }
    if (this.#givesList && (options as { into?: unknown } | null)?.into !== undefined)
      throw new MpiError("MPI_ERR_ARG", `${call} takes no \`into\`: ${call}v fills one flat array`);
  }
}

const LIST_FORMS = ["gather", "allgather", "scatter", "alltoall"];

function tableOf<Call extends string>(
  calls: Record<Call, Name[]>,
  shared: "algorithm"[] = [],
): Record<Call, CollectiveOptionNames> {
  const entries = Object.entries<Name[]>(calls).map(([call, names]) => [
    call,
    new CollectiveOptionNames(call, [...names, ...shared], LIST_FORMS.includes(call)),
  ]);
  return Object.fromEntries(entries) as Record<Call, CollectiveOptionNames>;
}

const REDUCTION: Name[] = ["into", "commutative", "exact", "complex"];

const ON_ANY_COMMUNICATOR = {
  barrier: [],
  bcast: ["root", "into"],
  reduce: ["root", ...REDUCTION],
  allreduce: REDUCTION,
  reduceScatter: ["counts", ...REDUCTION],
  scatterv: ["root", "counts", "count", "displs", "into"],
  alltoallv: ["counts", "count", "sendDispls", "into", "displs"],
} satisfies Record<string, Name[]>;

export const COLLECTIVE_OPTIONS = tableOf(
  {
    ...ON_ANY_COMMUNICATOR,
    scan: REDUCTION,
    exscan: REDUCTION,
    exactSum: [],
    gather: ["root", "count"],
    scatter: ["root", "count"],
    allgather: ["count"],
    alltoall: ["count"],
    gatherv: ["root", "into", "displs", "count"],
    allgatherv: ["into", "displs", "count"],
    alltoallw: ["into", "displs", "count"],
  },
  ["algorithm"],
);

/** No size chooses an algorithm here, so `count` serves only where it stands in for `counts`. */
export const INTER_OPTIONS = tableOf({
  ...ON_ANY_COMMUNICATOR,
  gather: ["root"],
  scatter: ["root"],
  allgather: [],
  alltoall: [],
  gatherv: ["root", "into", "displs"],
  allgatherv: ["into", "displs"],
  alltoallw: ["into", "displs"],
});

export const NEIGHBOUR_OPTIONS = tableOf({
  neighborAllgather: ["into"],
  neighborAlltoall: ["into"],
  neighborAllgatherv: ["into", "displs"],
  neighborAlltoallv: ON_ANY_COMMUNICATOR.alltoallv,
});
