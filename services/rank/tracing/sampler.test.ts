import { Sampler } from "./sampler";

const traceId = "5bd66ef5095369c7b0d1f8f4bd33716a";
const sampler = (parts = {}) =>
  new Sampler({ traceId, rank: 0, size: 4, firstCalls: 100, keptShare: undefined, ...parts });
const call = (name, context, sequence?) => ({ name, scope: { id: context }, sequence }) as never;

function kept(count: number, keeps: (index: number) => boolean): number[] {
  const indices = [];
  for (let index = 0; index < count; index++) if (keeps(index)) indices.push(index);
  return indices;
}

test.each([1, 4, 1000])(
  "of a million calls on %i ranks, it keeps the first 100 and a logarithm of the rest",
  (size) => {
    for (const callAt of [(index) => call("allreduce", 0, index), () => call("send", 0)]) {
      const own = sampler({ size });
      const indices = kept(1e6, (index) => own.keeps(callAt(index)));
      expect(indices.slice(0, 100)).toEqual([...Array(100).keys()]);
      const expected = Math.max(1, 100 / size) * Math.log(1e6 / 100);
      expect(Math.abs(indices.length - 100 - expected)).toBeLessThan(4 * Math.sqrt(expected));
    }
  },
);

test("ranks keep the same collectives, whatever else each of them does", () => {
  const [quiet, busy] = [sampler({ rank: 0 }), sampler({ rank: 3 })];
  const keptByBusy = kept(20_000, (index) => {
    busy.keeps(call("send", 0));
    busy.keeps(call("barrier", 9, index));
    return busy.keeps(call("bcast", 5, index));
  });
  expect(keptByBusy).toEqual(kept(20_000, (index) => quiet.keeps(call("bcast", 5, index))));
});

test("a new communicator for every call does not keep them all", () => {
  const own = sampler();
  expect(kept(100_000, (index) => own.keeps(call("barrier", index + 2, 0))).length).toBeLessThan(1500);
});

test("a given share holds after the first calls", () => {
  const own = sampler({ keptShare: 0.25 });
  expect(kept(40_100, (index) => own.keeps(call("barrier", 0, index))).length / 10_100).toBeCloseTo(1, 1);
});
