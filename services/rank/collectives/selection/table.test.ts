import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { runWorld } from "../../../../test/support/world";
import { stateOf } from "../../api/communicators/state";
import { Geometry } from "../shapes/geometry";
import { CROWDED_RULES, DEFAULT_RULES } from "./default-rules";
import { algorithmNamed } from "./registry";
import { Selector } from "./selector";

const concat = (left, right) => left + right;

/** What the program gives, which must be the same on all ranks, and the warnings. */
async function observe(options, program) {
  const warnings = [];
  const results = await runWorld(
    { size: 6, ...options, onWarning: (message, rank) => warnings.push(`${rank}: ${message}`) },
    program,
  );
  for (const result of results) expect(result).toEqual(results[0]);
  return { result: results[0], warnings };
}

async function algorithmOf(communicator, options = {}) {
  await communicator.allreduce(new Float64Array(2), "sum", options);
  return communicator.lastAlgorithm;
}

test("every built-in rule names an algorithm", () => {
  for (const [collective, rules] of [DEFAULT_RULES, CROWDED_RULES].flatMap(Object.entries)) {
    for (const { algorithm } of rules) expect(algorithmNamed(collective, algorithm)).toBeDefined();
  }
});

test("a call's choice comes before the communicator's, and that before the job's; dup inherits, split does not", async () => {
  const seen = await observe({ settings: { algorithm: "bcast=tree, allreduce=ring" } }, async (world) => {
    const own = await world.dup();
    own.setAlgorithms({ use: ["tree"] });
    const [heir, part] = [await own.dup(), await own.split({ color: 0 })];
    const names = [
      await algorithmOf(world),
      await algorithmOf(own),
      await algorithmOf(own, { algorithm: "binomial" }),
      await algorithmOf(heir),
      await algorithmOf(part),
    ];
    own.setAlgorithms({});
    return [...names, await algorithmOf(own)];
  });
  expect(seen).toEqual({ result: ["ring", "tree", "binomial", "tree", "ring", "ring"], warnings: [] });
});

test.each([
  [
    { algorithm: "rong" },
    "sum",
    /"rong": there is no such algorithm.*"binomial", "recursive-doubling", "pipelined-tree", "rabenseifner", "ring"$/,
  ],
  [{ algorithm: "tree" }, "sum", /RANKWIRE_DISABLE_ALGORITHMS turns it off/],
  [{ algorithm: "rectangle" }, "sum", /all ranks are on one node/],
  [
    { algorithm: "ring" },
    concat,
    /needs a typed array and a built-in operator.*one of "binomial", "recursive-doubling"$/,
  ],
])("a call's choice %j that cannot run is refused before any message", async (options, op, message) => {
  let frames = 0;
  const { result } = await observe(
    { settings: { disableAlgorithms: "allreduce=tree" }, onFrame: () => frames++ },
    (world) => world.allreduce(1, op, options).catch((error) => error.message),
  );
  expect(result).toMatch(/^MPI_ERR_ARG: allreduce cannot run by/);
  expect(result).toMatch(message);
  expect(frames).toBe(0);
});

test("ranks that only receive a bcast refuse a bad choice too", async () => {
  const { result } = await observe({}, (world) =>
    world.bcast(1, { root: 2, algorithm: "ring" }).catch(({ code }) => code),
  );
  expect(result).toBe("MPI_ERR_ARG");
});

test("a wider choice falls back with one warning, for any number of calls, roots and communicators", async () => {
  const { result, warnings } = await observe(
    { settings: { algorithm: "allreduce=ring,bcast=rectangle,scan=rong,allredoos=ring" } },
    async (world) => {
      for (const communicator of [world, await world.dup()]) {
        for (const root of [3, 0, 1]) await communicator.bcast(1, { root });
        await communicator.allreduce("a", concat);
      }
      return [await world.allreduce("a", concat), await algorithmOf(world)];
    },
  );
  expect(result).toEqual(["aaaaaa", "ring"]);
  expect(warnings).toEqual([
    expect.stringMatching(/^0: .*"rong" is no algorithm of scan/),
    expect.stringMatching(/^0: .*"allredoos" is no collective/),
    expect.stringMatching(
      /^0: RANKWIRE_ALGORITHM asks for rectangle, but bcast .*: all ranks are on one node/,
    ),
    expect.stringMatching(/^0: RANKWIRE_ALGORITHM asks for ring, but allreduce /),
  ]);
});

test("the geometry and the operator decide whether the hierarchy is used", async () => {
  const usesHierarchy = async (nodes, options) => {
    const { result } = await observe({ nodes }, async (world) => {
      await world.allreduce(1, concat, options);
      return world.lastAlgorithm;
    });
    return result === "hierarchical";
  };
  expect(await usesHierarchy([..."aaabbb"], {})).toBe(true);
  expect(await usesHierarchy([..."ababab"], {})).toBe(false);
  expect(await usesHierarchy([..."ababab"], { commutative: true })).toBe(true);
  expect(await usesHierarchy([..."abcdef"], {})).toBe(false);
});

test("with all optimized algorithms off, the general ones run", async () => {
  const { result } = await observe(
    { nodes: [..."aaabbb"], settings: { disableAlgorithms: "all" } },
    async (world) => {
      await world.barrier();
      return [world.lastAlgorithm, await algorithmOf(world)];
    },
  );
  expect(result).toEqual(["dissemination", "binomial"]);
});

test("the root's size chooses for a bcast, and size chooses for blocks only with count", async () => {
  const folder = mkdtempSync(join(tmpdir(), "rankwire-test-"));
  const tuning = join(folder, "tuning.json");
  const rules = {
    bcast: [
      { bytes: [80, null], algorithm: "scatter-allgather" },
      { ranks: 5, algorithm: "pipelined-tree" },
      { algorithm: "tree" },
    ],
    allgather: [{ bytes: [0, "1 KiB"], algorithm: "ring" }, { algorithm: "recursive-doubling" }],
  };
  writeFileSync(tuning, JSON.stringify({ version: 1, rules }));
  const { result } = await observe({ settings: { tuning } }, async (world) => {
    const names = [];
    for (const length of [9, 10]) {
      await world.bcast(world.rank === 4 ? new Float64Array(length) : undefined, { root: 4 });
      names.push(world.lastAlgorithm);
    }
    for (const count of [undefined, 2]) {
      await world.allgatherv(new Float64Array(2), { count });
      names.push(world.lastAlgorithm);
    }
    return names;
  }).finally(() => rmSync(folder, { recursive: true }));
  expect(result).toEqual(["tree", "scatter-allgather", "recursive-doubling", "ring"]);
});

test("a communicator explains the choice that it then makes, and why not the others", async () => {
  const { result } = await observe({ nodes: [..."aaaabb"] }, async (world) => {
    world.setAlgorithms({ disable: ["allreduce=tree"] });
    return [world.explainAlgorithm("allreduce", { bytes: 16 }), await algorithmOf(world)];
  });
  const [{ algorithm, reason, others }, used] = result;
  expect([algorithm, reason]).toEqual([used, expect.stringContaining("the built-in table picks it")]);
  expect(others).toHaveLength(8);
  expect(others).toEqual(
    expect.arrayContaining([
      { algorithm: "tree", eligible: false, reason: "setAlgorithms turns it off" },
      { algorithm: "rectangle", eligible: false, reason: "the nodes have unequal numbers of ranks" },
      { algorithm: "rabenseifner", eligible: true, reason: expect.stringMatching(/picks it for .*iB only$/) },
    ]),
  );
});

test("the verbose setting logs each choice at rank 0", async () => {
  const { warnings } = await observe({ settings: { verboseAlgorithms: true } }, async (world) => {
    await algorithmOf(world, { algorithm: "ring" });
    await world.bcast(new Uint8Array(2048), { root: 1 });
  });
  expect(warnings).toEqual([
    "0: allreduce of 16 B on world runs by ring: the call asks for it",
    expect.stringMatching(/^0: bcast of 2 KiB on world runs by \S+: the root chose it$/),
  ]);
});

test("scratch is reused between calls, stays within its limit, and goes with free", async () => {
  await runWorld({ size: 2, settings: { scratchBytes: 20_000 } }, async (world) => {
    const own = await world.dup();
    const heldAfter = async (length) => {
      const data = new Float64Array(length);
      await own.alltoallv(data, { count: length / 2, into: data });
      return stateOf(own).collectives.state.pool.heldBytes;
    };
    expect([await heldAfter(2000), await heldAfter(2000), await heldAfter(10_000)]).toEqual([
      8000, 8000, 8000,
    ]);
    const pending = heldAfter(100);
    own.free();
    expect(await pending).toBe(0);
  });
});

test.each([
  ["one host with enough cores", () => ({ host: "a", cores: 8 }), "rabenseifner"],
  ["one host with too few", () => ({ host: "a", cores: 7 }), "binomial"],
  ["pods with a core each", (rank) => ({ host: `pod ${rank}`, cores: 1 }), "rabenseifner"],
  [
    "one crowded host of two",
    (rank) => (rank < 6 ? { host: "a", cores: 6 } : { host: "b", cores: 1 }),
    "binomial",
  ],
  [
    "one host, each pinned to a core",
    (rank) => ({ host: "a", cores: 1, affinity: `${rank}` }),
    "rabenseifner",
  ],
  ["unknown cores", () => ({ host: "a" }), "rabenseifner"],
])("eight ranks on %s", (_, place, expected) => {
  const seats = Array.from({ length: 8 }, (_, rank) => ({ node: "n", process: `${rank}`, ...place(rank) }));
  const selector = new Selector("allreduce", new Geometry(seats), [], {});
  expect(selector.explain({ bytes: 2 ** 20, divisible: true, commutative: true }).algorithm).toBe(expected);
});
