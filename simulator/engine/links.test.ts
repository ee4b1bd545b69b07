import { seededRandom } from "../../lib/random";
import { Agenda } from "./agenda";
import { FairLinks, NodeLink } from "./links";

function finishTimes(flows, linkCount) {
  const agenda = new Agenda();
  const fair = new FairLinks(agenda);
  const links = Array.from({ length: 2 * linkCount }, () => new NodeLink(100));
  const ends = [];
  flows.forEach(({ up, down, bytes, start }, index) =>
    agenda.at(start, 0, () => fair.transfer(links[up], links[down], bytes, () => (ends[index] = agenda.now))),
  );
  while (agenda.nextTime !== undefined) agenda.advance();
  return ends;
}

/** Max-min fairness by its definition: all rates rise together, and each stops when one of its links is full. */
function serialFinishTimes(flows, linkCount) {
  const left = flows.map(({ bytes }) => bytes);
  const ends = [];
  for (let now = 0; left.some((bytes) => bytes > 0);) {
    const active = [...flows.keys()].filter((index) => flows[index].start <= now && left[index] > 0);
    const rates = flows.map(() => 0);
    const spare = Array(2 * linkCount).fill(100);
    for (let rising = active; rising.length > 0;) {
      const users = spare.map(() => 0);
      for (const index of rising) for (const link of [flows[index].up, flows[index].down]) users[link]++;
      const step = Math.min(...spare.map((room, link) => (users[link] > 0 ? room / users[link] : Infinity)));
      for (const index of rising) rates[index] += step;
      users.forEach((count, link) => (spare[link] -= count * step));
      rising = rising.filter((index) => spare[flows[index].up] > 1e-9 && spare[flows[index].down] > 1e-9);
    }
    const next = Math.min(
      ...active.map((index) => now + left[index] / rates[index]),
      ...flows.map(({ start }) => (start > now ? start : Infinity)),
    );
    for (const index of active) {
      if ((left[index] -= rates[index] * (next - now)) < 1e-7) [left[index], ends[index]] = [0, next];
    }
    now = next;
  }
  return ends;
}

function randomFlows(seed, count, linkCount) {
  const random = seededRandom(seed);
  const link = () => Math.floor(random() * linkCount);
  return Array.from({ length: count }, () => ({
    up: link(),
    down: linkCount + link(),
    bytes: 10 + random() * 300,
    start: Math.floor(random() * 4),
  }));
}

test.each([1, 2, 3, 4, 5, 6])("transfers end when max-min fairness says (seed %i)", (seed) => {
  const flows = randomFlows(seed, 40, 2 * seed);
  const expected = serialFinishTimes(flows, 2 * seed);
  finishTimes(flows, 2 * seed).forEach((end, index) => expect(end).toBeCloseTo(expected[index], 6));
});

test("a large tangle ends within 2% of the exact time", () => {
  const flows = randomFlows(7, 500, 8);
  const exact = Math.max(...serialFinishTimes(flows, 8));
  expect(Math.abs(Math.max(...finishTimes(flows, 8)) / exact - 1)).toBeLessThan(0.02);
});
