// The collectives' whole matrix on worker threads: `npm run test:large`.
import { runThreadMatrix } from "../support/thread-matrix";

test.each([
  ["threads", "one node", 17, 1],
  ["threads and processes", "one node", 6, 2],
  ["threads and processes", "even", 2, 3],
  ["threads and processes", "uneven", 3, 4],
  ["threads and processes", "interleaved", 3, 5],
])(
  "on %s, layout %s, %i ranks a process, every algorithm agrees with the serial model",
  async (kind, layout, ranksPerProcess, seed) => {
    const cases = await runThreadMatrix({ layout, ranksPerProcess, seed });
    expect(cases).toBeGreaterThan(1000);
    process.stdout.write(`${cases} cases on ${kind}, layout ${layout}\n`);
  },
  3_600_000,
);
