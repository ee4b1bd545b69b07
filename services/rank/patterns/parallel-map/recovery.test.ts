import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { seededRandom } from "../../../../lib/random";
import { scratchFolder } from "../../../../test/support/launch";
import { runWatched } from "../../../../test/support/watched-world";
import { runWorld } from "../../../../test/support/world";
import { parallelMap } from ".";

const range = (length) => [...Array(length).keys()];

/** The values that a loop gets, and then the message of what it throws. */
async function drain(results) {
  const got = [];
  try {
    for await (const { value } of results) got.push(value);
  } catch ({ message }) {
    got.push(message);
  }
  return got;
}

const sweep = async (size, ...args) =>
  (await runWorld({ size }, (world) => drain(parallelMap(world, ...args))))[0];

describe("in batches", () => {
  test("many quick items take few messages", async () => {
    let frames = 0;
    const [got] = await runWorld({ size: 3, onFrame: () => frames++ }, (world) =>
      drain(parallelMap(world, range(20_000), (n) => -n)),
    );
    expect(got).toEqual(range(20_000).map((n) => -n));
    expect(frames).toBeLessThan(10_000);
  });

  test("an object that the source or the function reuses counts as it was each time", async () => {
    function* items() {
      for (const item = { n: 0 }; item.n < 500; item.n++) yield item;
    }
    const result = [0];
    expect(await sweep(2, items(), ({ n }) => result.fill(n))).toEqual(range(500).map((n) => [n]));
  });

  test("an item that waits holds back neither the results before it nor the items after it", async () => {
    let release;
    const others = new Promise((resolve) => (release = resolve));
    const onProgress = ({ done }) => done === 299 && release(100);
    expect(await sweep(3, range(300), (n) => (n === 100 ? others : n), { onProgress })).toEqual(range(300));
  });
});

describe.each([1, 3])("on %d ranks", (size) => {
  test("`retries` bounds the tries of an item that throws", async () => {
    const tries = Array(4).fill(0);
    const work = (n) => {
      if (tries[n]++ < n) throw new Error("not yet");
      return n;
    };
    expect(await sweep(size, range(4), work, { retries: 2 })).toEqual([
      ...range(3),
      expect.stringMatching(/^MPI_ERR_OTHER: item 3 failed on rank \d, on try 3: not yet$/),
    ]);
    expect(tries).toEqual([1, 2, 3, 3]);
  });

  test.each([
    ["waits for ever", () => new Promise(() => undefined)],
    [
      "never yields",
      () => {
        for (;;);
      },
    ],
  ])("an item that %s times out, and its signal aborts", async (_, hang) => {
    const signals = [];
    const work = (n, { signal }) => (n === 1 && signals.push(signal) ? hang() : n);
    const [first, failure] = await sweep(size, range(3), work, { itemTimeout: "200ms", retries: 1 });
    expect([first, ...signals.map(({ reason }) => reason.name)]).toEqual([0, "TimeoutError", "TimeoutError"]);
    expect(failure).toMatch(/item 1 timed out on rank \d, on try 2: the item ran for more than 0.2 s$/);
  });

  test("a try after a timeout has a fresh signal", async () => {
    let tries = 0;
    const work = (_, { signal }) => (tries++ === 0 ? once(signal, "abort") : signal.aborted);
    expect(await sweep(size, [0], work, { itemTimeout: 0.2, retries: 1 })).toEqual([false]);
  });
});

describe("in a fault-tolerant job", () => {
  const runTolerant = (size, seed, items, isFatal, options) =>
    runWatched({ size, seed, settings: { faultTolerant: true } }, (world, { kill }) =>
      drain(parallelMap(world, items, (n) => (isFatal(n, world.rank) ? kill(world.rank) : n), options)),
    );

  test.each(range(10))(
    "a dead worker's items are dealt again, and each result comes once, with seed %d",
    async (seed) => {
      const random = seededRandom(seed);
      const fatal = new Set([0, 1].map(() => Math.floor(random() * 400)));
      const ordered = seed % 2 === 0;
      const { results, warnings } = await runTolerant(5, seed, range(400), (n) => fatal.delete(n), {
        ordered,
        retries: 2,
      });
      expect(ordered ? results[0] : results[0].toSorted((a, b) => a - b)).toEqual(range(400));
      expect(warnings[0]).toMatch(
        /^rank \d died in (item|one of).* of parallelMap at \S*recovery.test.ts:\d+, so .* dealt again$/,
      );
    },
  );

  test.each([
    [6, undefined, 2],
    [6, 3, 4],
    [4, 100, 2],
  ])(
    "of %d ranks with retries %s, an item that kills its worker is named after %d deaths",
    async (size, retries, deaths) => {
      const { results, failures } = await runTolerant(size, 1, range(300), (n) => n === 200, { retries });
      expect(results[0]).toEqual([
        ...range(200),
        expect.stringMatching(/^MPI_ERR_PROC_FAILED: rank \d died in item 200 of/),
      ]);
      expect(failures.filter(Boolean)).toHaveLength(deaths);
    },
  );

  test("the loss of the last worker ends the sweep with the item", async () => {
    const { results } = await runTolerant(2, 1, range(3), (n) => n === 0);
    expect(results[0]).toEqual([expect.stringMatching(/rank 1 died in item 0 .*, and no worker is left$/)]);
  });
});

describe("with a journal", () => {
  const ITEMS = range(6).map((n) => ({ n }));
  const VALUES = ITEMS.map(({ n }) => Float64Array.of(n));

  async function resume(journal, items = ITEMS) {
    const ran = [];
    const got = await sweep(2, items, ({ n }) => (ran.push(n), Float64Array.of(n)), { journal });
    return { got, ran };
  }

  async function finished() {
    const journal = join(scratchFolder(), "sweep.journal");
    expect(await resume(journal)).toEqual({ got: VALUES, ran: range(6) });
    return { journal, bytes: readFileSync(journal) };
  }

  test("a file that is cut at any byte repeats only the items that it has lost", async () => {
    const { journal, bytes } = await finished();
    const titleBytes = "rankwire journal 1\n".length;
    const recordBytes = (bytes.length - titleBytes) / 6;
    for (let length = 0; length <= bytes.length; length += length < 70 ? 1 : 8) {
      writeFileSync(journal, bytes.subarray(0, length));
      const kept = Math.max(Math.floor((length - titleBytes) / recordBytes), 0);
      expect(await resume(journal)).toEqual({ got: VALUES, ran: range(6).slice(kept) });
      expect(readFileSync(journal)).toEqual(bytes);
    }
  });

  test("zeros at its end are dropped, and items may be added", async () => {
    const { journal, bytes } = await finished();
    writeFileSync(journal, Buffer.concat([bytes, Buffer.alloc(100)]));
    expect((await resume(journal, [...ITEMS, { n: 6 }].values())).ran).toEqual([6]);
  });

  test.each([
    ["another item", (bytes) => bytes, ITEMS.with(4, { n: 40 }), "belongs to other items, as item 4 differs"],
    [
      "fewer items",
      (bytes) => bytes,
      ITEMS.slice(0, 5),
      "belongs to other items, as it has item 5 of only 5",
    ],
    ["damage", (bytes) => Buffer.from(bytes).fill(7, 40, 42), ITEMS, "is damaged at byte 19"],
    ["a later format", (bytes) => Buffer.from(bytes).fill("2", 17, 18), ITEMS, "has format 2"],
    ["another kind of file", () => Buffer.from("a,b\n"), ITEMS, "is not a journal"],
  ])("%s is refused, and the file stays as it is", async (_, alter, items, cause) => {
    const { journal, bytes } = await finished();
    writeFileSync(journal, alter(bytes));
    expect(await resume(journal, items)).toEqual({ got: [expect.stringContaining(cause)], ran: [] });
    expect(readFileSync(journal)).toEqual(alter(bytes));
  });

  test("a source that is no array is checked as its items come", async () => {
    const { journal } = await finished();
    const { got } = await resume(journal, ITEMS.with(2, { n: 20 }).values());
    expect(got).toEqual([...VALUES.slice(0, 2), expect.stringContaining("item 2 differs")]);
  });

  test("a folder that is not there is named", async () => {
    const { got } = await resume(join(scratchFolder(), "absent", "sweep.journal"));
    expect(got).toEqual([expect.stringMatching(/^MPI_ERR_NO_SUCH_FILE: cannot use the journal .*absent/)]);
  });
});
