// Seeded programs of fence and lock phases, and the serial model that judges them.
import { seededRandom } from "../../lib/random";

const LENGTH = 40;
/** Element 0 of each part counts its exclusive sections, which tells the model their order. */
const TURNS = 0;
const MODEL = {
  sum: (a, b) => (a + b) | 0,
  prod: Math.imul,
  bxor: (a, b) => a ^ b,
  max: Math.max,
  replace: (_, b) => b,
};

function generate(size: number, seed: number, phaseCount: number, noLocks: boolean) {
  const random = seededRandom(seed);
  const below = (limit) => Math.floor(random() * limit);
  const pick = (list) => list[below(list.length)];
  const perRank = (make) => Array.from({ length: size }, make);
  const fencePhase = () => {
    const steps = perRank(() => []);
    for (let target = 0; target < size; target++) {
      // Each range has one use in an epoch, so that MPI defines the outcome.
      for (let offset = 1, count; offset < LENGTH; offset += count) {
        count = Math.min(1 + below(6), LENGTH - offset);
        const add = (origin, call, op?) =>
          steps[origin].push({
            call,
            op,
            target,
            offset,
            values: Array.from({ length: count }, () => below(99) - 20),
          });
        const [use, origin, op] = [below(6), below(size), pick(["sum", "prod", "bxor", "max"])];
        if (use === 0) add(target, "store", "replace");
        else if (use === 1) add(origin, "put", "replace");
        else if (use === 2) for (let n = below(4); n > 0; n--) add(below(size), "get");
        else if (use === 3) for (let n = below(5); n > 0; n--) add(below(size), "accumulate", op);
        else if (use === 4)
          for (let n = below(5); n > 0; n--)
            add(origin, pick(["accumulate", "getAccumulate"]), pick(Object.keys(MODEL)));
      }
    }
    return { steps, awaits: random() < 0.5, reopens: random() < 0.6 };
  };
  const section = () => ({
    kind: pick(["exclusive", "exclusive", "shared", "all"]),
    target: below(size),
    offset: 1 + below(LENGTH - 1),
    value: below(99),
  });
  const lockPhase = () => ({ sections: perRank(() => Array.from({ length: below(5) }, section)) });
  return Array.from({ length: phaseCount }, () => (noLocks || random() < 0.5 ? fencePhase() : lockPhase()));
}

async function runSteps(win, steps, awaits) {
  const calls = [];
  for (const { call, op, target, offset, values } of steps) {
    const data = Int32Array.from(values);
    if (call === "store") calls.push(win.local.set(data, offset));
    else if (call === "put") calls.push(win.put(data, { target, offset }));
    else if (call === "get") calls.push(win.get({ target, offset, count: data.length }));
    else calls.push(win[call](data, op, { target, offset }));
    if (awaits) await calls.at(-1);
  }
  return calls;
}

async function runSection(win, { kind, target, offset, value }) {
  await (kind === "all" ? win.lockAll() : win.lock(target, { shared: kind === "shared" }));
  const [turn] = await win.get({ target, offset: TURNS, count: 1 });
  const [old] = await win.get({ target, offset, count: 1 });
  if (kind === "exclusive") {
    await win.put(Int32Array.of(Math.imul(old, 3) + value), { target, offset });
    await win.put(Int32Array.of(turn + 1), { target, offset: TURNS });
  }
  await (kind === "all" ? win.unlockAll() : win.unlock(target));
  return { turn, old };
}

function checkSteps(memory, steps, results) {
  steps.forEach(({ call, op, target, offset, values }, index) => {
    if (call.startsWith("get"))
      expect([...results[index]]).toEqual(memory[target].slice(offset, offset + values.length));
    if (op)
      values.forEach(
        (value, i) => (memory[target][offset + i] = MODEL[op](memory[target][offset + i], value)),
      );
  });
}

function checkSections(memory, sections) {
  const place = ({ turn, kind }) => 2 * turn + (kind === "exclusive" ? 1 : 0);
  for (const { kind, target, offset, value, turn, old } of sections.sort((a, b) => place(a) - place(b))) {
    const part = memory[target];
    expect([turn, old]).toEqual([part[TURNS], part[offset]]);
    if (kind !== "exclusive") continue;
    part[offset] = (Math.imul(old, 3) + value) | 0;
    part[TURNS]++;
  }
}

/** Runs the program of `seed` through `runWorld`, and checks every value that it read against the model. */
export async function checkRandomProgram(
  runWorld,
  size: number,
  seed: number,
  phaseCount = 12,
  noLocks = false,
) {
  const phases = generate(size, seed, phaseCount, noLocks);
  const logs = await runWorld({ size, seed }, async (world) => {
    const win = await world.createWindow(new Int32Array(LENGTH), { noLocks });
    const log = [];
    await win.fence();
    for (const [phase, { steps, awaits, reopens, sections }] of phases.entries()) {
      if (reopens) await win.fence({ noPrecede: true, noStore: awaits });
      const calls = steps ? await runSteps(win, steps[world.rank], awaits) : [];
      for (const section of sections?.[world.rank] ?? []) calls.push(await runSection(win, section));
      await win.fence({ noSucceed: phases[phase + 1]?.reopens });
      log.push({ local: [...win.local], results: await Promise.all(calls) });
    }
    await win.free();
    return log;
  });
  const memory = logs.map(() => new Array(LENGTH).fill(0));
  phases.forEach(({ steps, sections }, phase) => {
    steps?.forEach((own, rank) => checkSteps(memory, own, logs[rank][phase].results));
    if (sections)
      checkSections(
        memory,
        sections.flatMap((own, rank) =>
          own.map((section, i) => ({ ...section, ...logs[rank][phase].results[i] })),
        ),
      );
    expect(logs.map((log) => log[phase].local)).toEqual(memory);
  });
}
