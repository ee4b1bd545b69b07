import { setImmediate as nextTurn } from "node:timers/promises";
import { bytesOf } from "../../../lib/element-types";
import { FETCH, NOOP, REPLACE, SWAP } from "../../../lib/rma/batch";
import { MemoryStore } from "../stores/memory";
import { Shard } from "./shard";

const create = { $case: "create", value: { size: 2, elementType: 0, length: 4, mirrored: false } };
const operate = (steps, operands = []) => ({
  $case: "operate",
  value: { steps: bytesOf(Uint32Array.from(steps)), operands: Uint8Array.from(operands) },
});
const readAll = operate([NOOP | FETCH, 0, 4]);

function join(shard, job = "job", generation = "1") {
  let last;
  const stream = shard.connect((response) => (last = response));
  const ask = async (action, fields = {}) => {
    const command = { id: 1, context: 5, origin: 0, target: 0, epoch: 0, refresh: false, action, ...fields };
    stream.receive({ hello: { job, generation, rank: 0 }, commands: [command] });
    await nextTurn();
    return last;
  };
  return { ask, end: stream.end };
}

const newShard = () => new Shard(new MemoryStore(), { windowMemoryBytes: 100, maxWindowParts: 10 });

test.each([
  ["a range outside the part", operate([REPLACE, 0, 1, REPLACE, 3, 2], [1, 2, 3])],
  ["too few operands", operate([REPLACE, 0, 2], [1])],
  ["half a step", operate([REPLACE, 0])],
  ["an unknown operator", operate([77, 0, 1], [1])],
  ["a swap of two elements", operate([SWAP, 0, 2], [0, 1])],
  ["counts for a stranger", { $case: "fence", value: { flags: 0, targets: [2], counts: [1] } }],
  ["a second creation", create],
  ["no action", undefined],
])("%s ends that stream alone, and changes nothing", async (_, action) => {
  const shard = newShard();
  const [owner, other] = [join(shard), join(shard)];
  await owner.ask(create);
  expect((await other.ask(action)).failure).toBeDefined();
  expect([...(await owner.ask(readAll)).replies[0].data]).toEqual([0, 0, 0, 0]);
});

test("a part outlives its owner, until the job's last rank is gone", async () => {
  const shard = newShard();
  const [owner, survivor] = [join(shard), join(shard)];
  await owner.ask(create);
  await survivor.ask(operate([REPLACE, 1, 1], [9]), { origin: 1 });
  owner.end();
  expect([...(await survivor.ask(readAll, { origin: 1 })).replies[0].data]).toEqual([0, 9, 0, 0]);
  survivor.end();
  expect(shard.usage).toEqual({ bytes: 0, parts: 0 });
});

test("neither another job nor another run of this one sees a window", async () => {
  const shard = newShard();
  await join(shard, "a/b", "c").ask(create);
  for (const [job, generation] of [
    ["a", "b/c"],
    ["a/b", "d"],
  ])
    expect((await join(shard, job, generation).ask(readAll)).replies[0].failure.code).toBe("MPI_ERR_WIN");
});
