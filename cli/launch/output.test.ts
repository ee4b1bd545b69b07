import { once } from "node:events";
import { PassThrough } from "node:stream";
import { text as textOf } from "node:stream/consumers";
import { setImmediate as turn } from "node:timers/promises";
import fc from "fast-check";
import { MergedOutput } from "./output";

function merge(tags: string[], traits = {}) {
  const target = Object.assign(new PassThrough(), traits);
  const output = new MergedOutput(target, () => undefined);
  const sources = tags.map(() => new PassThrough());
  const closed = Promise.all(sources.map((source, rank) => output.forward(source, tags[rank])));
  return { target, output, sources, closed };
}

test("however writes are cut and interleaved, each rank's lines arrive whole, tagged and in order", async () => {
  const writes = fc.array(fc.tuple(fc.nat(2), fc.string({ unit: fc.constantFrom("a", "b", "\n") })));
  const property = fc.asyncProperty(writes, async (pieces) => {
    const { target, sources, closed } = merge(["0:", "1:", "2:"]);
    for (const [rank, text] of pieces) sources[rank].write(text);
    for (const source of sources) source.end();
    await closed;
    const lines = (await textOf(target.end())).split(/(?<=\n)/);
    for (const rank of [0, 1, 2]) {
      const written = pieces.flatMap(([writer, text]) => (writer === rank ? text : [])).join("");
      const shown = lines.filter((line) => line.startsWith(`${rank}:`)).map((line) => line.slice(2));
      expect(shown.join("")).toBe(written.replace(/[^\n]$/, "$&\n"));
    }
  });
  await fc.assert(property, { seed: 1 });
});

test("a slow reader holds the ranks back", async () => {
  const { target, sources } = merge([""]);
  for (let line = 0; line < 100; line++) sources[0].write(`${"x".repeat(99_999)}\n`);
  await turn();
  expect(target.writableLength + target.readableLength).toBeLessThan(1e6);
});

test("a terminal shows a prompt before its line ends", async () => {
  const { target, sources } = merge(["[0] "], { isTTY: true });
  sources[0].write("Name? ");
  await once(target, "readable");
  expect(String(target.read())).toBe("[0] Name? ");
  sources[0].write("thanks\n");
  await turn();
  expect(String(target.read())).toBe("thanks\n");
});
