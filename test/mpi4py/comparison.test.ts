// The same seeded cases on real processes of ours and of Open MPI's, compared bit for bit.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { seededRandom } from "../../lib/random";
import { ARRAY_TYPES, range } from "../support/collectives";
import { rankwire, scratchFolder, startProcess } from "../support/launch";
import { describeWith } from "../support/programs";

const PYTHON = "/usr/bin/python3";
const SIZE = 3;
const LENGTH = 4 * SIZE;
const MOVES = [
  "barrier",
  "bcast",
  "gather",
  "gatherv",
  "scatter",
  "scatterv",
  "allgather",
  "allgatherv",
  "alltoall",
  "alltoallv",
  "alltoallw",
];
const REDUCTIONS = ["reduce", "allreduce", "scan", "exscan", "reduceScatter"];

/** MPI defines logical and bitwise operators for integers alone, and has pairs for five types. */
function operatorsOf({ name }) {
  const onIntegers = name.startsWith("Float") ? [] : ["land", "lor", "lxor", "band", "bor", "bxor"];
  const onPairs = /^(Float|Int16|Int32|BigInt)/.test(name) ? ["minloc", "maxloc"] : [];
  return ["sum", "prod", "min", "max", ...onIntegers, ...onPairs];
}

function makeCases() {
  const random = seededRandom(4);
  const below = (limit) => Math.floor(random() * limit);
  const input = (Type, op) => {
    const array = new Type(LENGTH);
    const cast = Type.name.startsWith("Big") ? BigInt : Number;
    // Eighths add and multiply exactly in any order. Few values make ties and zeros likely.
    if (Type.name.startsWith("Float")) array.set(range(LENGTH).map(() => (below(16) - 7.5) / 4));
    else if (/^l|loc$/.test(op)) array.set(range(LENGTH).map(() => cast(below(3))));
    else new Uint8Array(array.buffer).set(range(array.byteLength).map(() => below(256)));
    // Open MPI 4.1 compares these as signed, so the API's tests judge their upper half by a model.
    if (Type === BigUint64Array && /^m/.test(op)) array.set(array.map((value) => value >> 1n));
    return Buffer.from(array.buffer).toString("hex");
  };
  const shares = () => {
    const [first, second] = [below(LENGTH / 2), below(LENGTH / 2)];
    return [first, second, LENGTH - first - second];
  };
  const makeCase = (Type, call, op?) => ({
    call,
    op,
    type: Type.name,
    root: below(SIZE),
    counts: range(SIZE).map(shares),
    inputs: range(SIZE).map(() => input(Type, op ?? "")),
  });
  return ARRAY_TYPES.flatMap((Type) => [
    ...MOVES.map((call) => makeCase(Type, call)),
    ...REDUCTIONS.flatMap((call) =>
      operatorsOf(Type)
        .filter((op) => call !== "reduceScatter" || !op.endsWith("loc"))
        .map((op) => makeCase(Type, call, op)),
    ),
  ]);
}

describeWith(
  "Open MPI and mpi4py",
  [PYTHON, "-c", "import mpi4py, numpy"],
  "apt install openmpi-bin python3-mpi4py python3-numpy",
)("beside Open MPI", () => {
  const cases = makeCases();
  const results = {};

  beforeAll(async () => {
    const folder = scratchFolder({ "cases.json": JSON.stringify(cases) });
    const local = "--mca btl self,vader --mca oob_tcp_if_include lo --mca mpi_yield_when_idle 1";
    // Open MPI's AVX loops saturate small integers, where C wraps.
    const flags = `-n ${SIZE} --allow-run-as-root --oversubscribe ${local} --mca op ^avx`.split(" ");
    const runs = await Promise.all([
      startProcess("mpirun", [...flags, PYTHON, join(__dirname, "peer.py"), folder]).finished,
      rankwire(["run", "-n", String(SIZE), join(__dirname, "ours.mjs"), folder]),
    ]);
    for (const { code, stderr } of runs) if (code !== 0) throw new Error(stderr);
    for (const side of ["peer", "ours"]) {
      results[side] = range(SIZE).map((rank) =>
        JSON.parse(readFileSync(join(folder, `${side}-${rank}.json`), "utf8")),
      );
    }
  });

  test.each([...MOVES, ...REDUCTIONS])(
    "%s gives the same bytes for every element type and operator",
    (name) => {
      const outcomes = (side) =>
        cases.flatMap(({ call, type, op }, index) =>
          call === name ? [{ type, op, ranks: results[side].map((list) => list[index]) }] : [],
        );
      expect(outcomes("ours")).toEqual(outcomes("peer"));
      expect(outcomes("peer").some(({ ranks }) => ranks.join("") !== "")).toBe(name !== "barrier");
    },
  );
});
