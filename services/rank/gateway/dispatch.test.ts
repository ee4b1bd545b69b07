import { status } from "@grpc/grpc-js";
import { seededRandom } from "../../../lib/random";
import { float64, lone, RankService } from "../../../test/support/clients";
import { failure, startGateways, until } from "../../../test/support/gateways";

const round = (value, options) => ({ op: "OP_SUM", data: float64(value), options });
const exhausted = failure(status.RESOURCE_EXHAUSTED, "MPI_ERR_NO_MEM");

/** Makes a collective call, and leaves once the rank has begun it. */
async function abandon(rank, name, request) {
  const call = rank.client[name](request, rank.metadata, () => undefined);
  await until(async () => (await rank("Info")).nextSequence === "1");
  call.cancel();
}

test("an abandoned contribution stands, and a retry joins it while it runs and after", async () => {
  const { ranks } = await startGateways(2);
  const request = round(1, { requestId: "a", label: "step 1" });
  await abandon(ranks[0], "Allreduce", request);
  expect(await ranks[0]("Info")).toMatchObject({ lastLabel: "step 1", lastRequestId: "a" });
  const retry = ranks[0]("Allreduce", request);
  expect(await ranks[1]("Allreduce", round(2, { label: "step 1" }))).toEqual({ data: float64(3) });
  expect([await retry, await ranks[0]("Allreduce", request)]).toEqual([
    { data: float64(3) },
    { data: float64(3) },
  ]);
  expect((await ranks[0]("Info")).nextSequence).toBe("1");
  await expect(ranks[0]("Allreduce", round(1, { requestId: "a", label: "step 2" }))).rejects.toMatchObject(
    failure(status.FAILED_PRECONDITION, "MPI_ERR_REQUEST"),
  );
});

test("a client that missed a labelled round gets no other round's sum", async () => {
  const { ranks } = await startGateways(2);
  const calls = ranks.map((rank, step) =>
    rank("Allreduce", round(1, { label: `step ${step}` })).catch((e) => e),
  );
  for (const error of await Promise.all(calls))
    expect(error).toMatchObject(failure(status.FAILED_PRECONDITION, "MPI_ERR_NOT_SAME"));
});

test("Revoke ends a stuck round, and the generation ends once every rank has told a client", async () => {
  const { ranks, generations } = await startGateways(3);
  const revoked = failure(status.ABORTED, "MPI_ERR_REVOKED");
  const stuck = ranks[0]("Barrier").catch((error) => error);
  await ranks[1]("Revoke", { reason: "rank 2 is late" });
  expect(await stuck).toMatchObject(revoked);
  await until(async () => (await ranks[2]("Info")).revoked?.message.includes("rank 2 is late"));
  await expect(ranks[2]("Barrier")).rejects.toMatchObject(revoked);
  expect(await Promise.all(generations.map(({ ended }) => ended))).toEqual([undefined, undefined, undefined]);
});

test("a deadline withdraws a receive", async () => {
  const { ranks, worlds } = await startGateways(2);
  const timedOut = ranks[0]("Recv", {}, { deadline: Date.now() + 200 });
  await expect(timedOut).rejects.toMatchObject({ code: status.DEADLINE_EXCEEDED });
  await ranks[0]("Info");
  await worlds[1].send(4, { dest: 0, tag: 9 });
  expect(await ranks[0]("Probe")).toEqual({ source: 1, tag: 9, count: "1" });
  expect(await ranks[0]("Recv")).toEqual({ data: lone(4), source: 1, tag: 9 });
});

test("receives that are cancelled at any moment lose no message, and keep the order", async () => {
  const { worlds, generations } = await startGateways(2, {
    eagerBytes: 16,
    bufferedBytes: 16,
    chunkBytes: 24,
  });
  const random = seededRandom(5);
  const sent = Array.from({ length: 200 }, (_, index) => index);
  const sends = sent.map((index) =>
    worlds[1].send(new Int32Array((index % 40) + 1).fill(index), { dest: 0 }),
  );
  const received = [];
  let cancellations = 0;
  while (received.length < sent.length) {
    const leaving = new AbortController();
    const receive = generations[0].world.inbox.receive({}, leaving.signal).then(
      ({ data }) => received.push(data[0]),
      () => cancellations++,
    );
    for (let turns = random() * 4; turns > 1; turns--)
      await (random() < 0.5 ? null : new Promise(setImmediate));
    leaving.abort();
    await receive;
  }
  await Promise.all(sends);
  expect(received).toEqual(sent);
  expect(cancellations).toBeGreaterThan(50);
});

test("a retried Sendrecv sends once", async () => {
  const { ranks, worlds } = await startGateways(2);
  const request = { data: lone(1), dest: 1, options: { requestId: "x" } };
  const first = ranks[0].client.Sendrecv(request, ranks[0].metadata, () => undefined);
  await worlds[1].recv();
  first.cancel();
  const retry = ranks[0]("Sendrecv", request);
  await worlds[1].send(2, { dest: 0 });
  expect((await retry).data).toEqual(lone(2));
  await ranks[0]("Send", { data: lone(3), dest: 1 });
  expect((await worlds[1].recv()).data).toBe(3);
});

test("old results go first, and then old IDs", async () => {
  const [rank] = (await startGateways(1, { maxRequestIds: 2, rememberedBytes: 0 })).ranks;
  const call = (requestId, value) => rank("Allreduce", round(value, { requestId }));
  await call("a", 1);
  await call("b", 2);
  expect(await call("b", 9)).toEqual({ data: float64(2) });
  await expect(call("a", 1)).rejects.toMatchObject(failure(status.FAILED_PRECONDITION, "MPI_ERR_REQUEST"));
  await call("c", 3);
  expect(await call("a", 4)).toEqual({ data: float64(4) });
});

test("limits refuse at once, count abandoned calls, and leave Revoke open", async () => {
  const { ranks, all } = await startGateways(2, { maxClientCalls: 1, maxClientHandles: 1 });
  await abandon(ranks[0], "Dup", {});
  await expect(ranks[0]("Barrier")).rejects.toMatchObject(exhausted);
  const { communicator } = await ranks[1]("Dup");
  await ranks[0]("Revoke", { options: { communicator: (await ranks[0]("Info")).communicators?.[0] } });
  await expect(ranks[1]("Dup")).rejects.toMatchObject(exhausted);
  expect((await all("Info"))[1].communicators).toEqual([communicator]);
});

test("a call for another generation is refused", async () => {
  const [rank] = (await startGateways(1)).ranks;
  await rank("Barrier", { options: { generation: (await rank("Info")).generation } });
  await expect(rank("Barrier", { options: { generation: "old" } })).rejects.toMatchObject(
    failure(status.ABORTED, "MPI_ERR_PROC_FAILED"),
  );
});

test("mangled requests end their own call only", async () => {
  const [rank] = (await startGateways(1)).ranks;
  const { path, requestSerialize } = RankService.service.Allgather;
  const fields = [
    { name: "a", data: float64(1) },
    { name: "b", data: { value: { listValue: { values: [{ boolValue: true }] } } } },
  ];
  const random = seededRandom(3);
  const same = (bytes) => bytes;
  const codeOf = (bytes) =>
    new Promise((resolve) =>
      rank.client.makeUnaryRequest(path, same, same, bytes, rank.metadata, (error) =>
        resolve(error?.code ?? 0),
      ),
    );
  const codes = new Set();
  for (let trial = 0; trial < 200; trial++) {
    const bytes = Buffer.from(requestSerialize({ data: { record: { fields } } }));
    bytes[Math.floor(random() * bytes.length)] = random() * 256;
    codes.add(await codeOf(bytes));
  }
  expect(codes).toEqual(new Set([status.OK, status.INVALID_ARGUMENT]));
});
