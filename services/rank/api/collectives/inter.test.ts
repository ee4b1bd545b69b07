import { datatype } from "../../datatypes";
import { runWorld, TINY } from "../../../../test/support/world";

const range = (length) => [...Array(length).keys()];
const flat = (blocks) => ({
  data: Int32Array.from(blocks.flatMap((block) => [...block])),
  counts: blocks.map(({ length }) => length),
});
const concat = (left, right) => left + right;

/** What one world rank sends to another: empty, small or of several chunks. */
const blockOf = (from, to = 0) =>
  Int32Array.from(range([0, 1, 20][(from + to) % 3]), (at) => 100 * from + to + at);
const vectorOf = (rank) => Int32Array.from(range(60), (at) => at * (rank + 1));
const sumOf = (ranks) => ranks.map(vectorOf).reduce((a, b) => a.map((value, at) => value + b[at]));

/** Runs `check` with the world ranks of this group and of the other. The first `left` ranks form one of them. */
function between(left, right, check) {
  const settings = { ...TINY, smallBlockBytes: 8 };
  return runWorld({ size: left + right, seed: 7 * left + right, settings }, async (world) => {
    const groups = [range(left), range(right).map((rank) => left + rank)];
    const [ours, theirs] = world.rank < left ? groups : groups.toReversed();
    const local = await world.split({ color: ours[0] });
    const inter = await local.createIntercomm({ peer: world, remoteLeader: theirs[0] });
    await check(inter, world.rank, ours, theirs);
  });
}

describe.each([
  [1, 1],
  [1, 4],
  [3, 2],
  [5, 3],
])("between %i and %i ranks", (left, right) => {
  test("data moves between every root and the other group", () =>
    between(left, right, async (inter, me, ours, theirs) => {
      for (const at of range(left + right)) {
        const root = at === me ? "self" : ours.includes(at) ? null : theirs.indexOf(at);
        const atRoot = (value) => (root === "self" ? value : undefined);
        const across = (value) => (typeof root === "number" ? value : undefined);
        const outgoing = flat(theirs.map((to) => blockOf(me, to)));
        const into = new Int32Array(60);
        const cases = [
          [inter.bcast(atRoot({ at }), { root }), root === null ? undefined : { at }],
          [inter.bcast(atRoot(vectorOf(at)), { root, into }), root === null ? undefined : vectorOf(at)],
          [inter.gather(across(`${me}`), { root }), atRoot(theirs.map(String))],
          [inter.gatherv(across(blockOf(me)), { root }), atRoot(flat(theirs.map((from) => blockOf(from))))],
          [inter.scatter(atRoot(theirs), { root }), across(me)],
          [inter.scatterv(atRoot(outgoing.data), { root, counts: outgoing.counts }), across(blockOf(at, me))],
          [inter.reduce(across(vectorOf(me)), "sum", { root }), atRoot(sumOf(theirs))],
          [inter.reduce(across(`${me}`), concat, { root }), atRoot(theirs.join(""))],
          [
            inter.reduce(across({ value: 1, index: me }), "maxloc", { root }),
            atRoot({ value: 1, index: theirs[0] }),
          ],
        ];
        for (const [request, expected] of cases) expect(await request).toEqual(expected);
        expect(into).toEqual(root === null ? new Int32Array(60) : vectorOf(at));
      }
    }));

  test("each group gets the other's data", () =>
    between(left, right, async (inter, me, ours, theirs) => {
      const blocks = theirs.map((to) => blockOf(me, to));
      const incoming = theirs.map((from) => blockOf(from, me));
      const inPlace = vectorOf(me);
      const counts = ours.map((_, rank) => (rank === 0 ? 60 - 2 * (ours.length - 1) : 2));
      const start = inter.rank === 0 ? 0 : counts[0] + 2 * (inter.rank - 1);
      const spread = theirs.map(() => new Int32Array(40));
      const everyOther = datatype.vector({ count: 20, blockLength: 1, stride: 2 });
      const cases = [
        [inter.allgather(blockOf(me)), theirs.map((from) => blockOf(from))],
        [inter.allgatherv(blockOf(me)), flat(theirs.map((from) => blockOf(from)))],
        [inter.allreduce(inPlace, "sum", { into: inPlace }), sumOf(theirs)],
        [inter.allreduce(`${me}`, concat), theirs.join("")],
        [inter.alltoall(blocks), incoming],
        [inter.alltoallv(flat(blocks).data, { counts: flat(blocks).counts }), flat(incoming)],
        [inter.alltoallw(blocks), flat(incoming)],
        [
          inter.alltoallw(blocks, { into: spread.map((array) => everyOther.over(array)) }),
          {
            data: incoming.map((block) => Int32Array.from(range(40), (at) => block[at / 2] ?? 0)),
            counts: flat(incoming).counts,
          },
        ],
        [
          inter.reduceScatter(vectorOf(me), "sum", { counts }),
          sumOf(theirs).slice(start, start + counts[inter.rank]),
        ],
      ];
      for (const [request, expected] of cases) expect(await request).toEqual(expected);
      expect(inPlace).toEqual(sumOf(theirs));
    }));
});

test("the groups may send different types", () =>
  between(2, 1, async (inter, me) => {
    const { data } = await inter.allgatherv(me < 2 ? Int8Array.of(me) : Float64Array.of(0.5));
    expect(data).toEqual(me < 2 ? Float64Array.of(0.5) : Int8Array.of(0, 1));
  }));

test("no rank leaves a barrier before the other group has entered", async () => {
  const entered = new Set();
  await between(2, 3, async (inter, me, _, theirs) => {
    for (let turn = 0; turn < 20 * me; turn++) await new Promise((resolve) => setImmediate(resolve));
    entered.add(me);
    await inter.barrier();
    expect([...entered]).toEqual(expect.arrayContaining(theirs));
  });
});

test("groups that name different roots get MPI_ERR_NOT_SAME", () =>
  between(2, 1, async (inter, me) => {
    const call = inter.bcast("data", { root: ["self", null, 1][me] }).then(() => inter.barrier());
    await expect(call).rejects.toThrow(/MPI_ERR_NOT_SAME.*root/);
  }));
