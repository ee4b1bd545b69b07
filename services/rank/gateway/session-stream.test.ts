import { status } from "@grpc/grpc-js";
import { float64, lone, RankService } from "../../../test/support/clients";
import { failure, startGateways } from "../../../test/support/gateways";

const { requestSerialize, responseDeserialize } = RankService.service.Session;

function converse(rank, requests) {
  const stream = rank.session();
  for (const request of requests) stream.write(request);
  return stream.end().toArray();
}

function chunked(request, sizeBytes) {
  const whole = requestSerialize(request);
  return Array.from({ length: Math.ceil(whole.length / sizeBytes) }, (_, index) => ({
    id: request.id,
    chunk: { totalBytes: whole.length, data: whole.subarray(index * sizeBytes, (index + 1) * sizeBytes) },
  }));
}

test("pipelined calls keep their order, also past a failed one", async () => {
  const { ranks } = await startGateways(2);
  const ids = Array.from({ length: 300 }, (_, index) => index + 1);
  const calls = ids.map((id) => ({
    id,
    allreduce: { op: id === 7 ? undefined : "OP_SUM", data: float64(id) },
  }));
  for (const answers of await Promise.all(ranks.map((rank) => converse(rank, calls)))) {
    const results = answers
      .sort((a, b) => a.id - b.id)
      .map((one) => one.error?.mpiClass ?? one.allreduce.data);
    expect(results).toEqual(ids.map((id) => (id === 7 ? "MPI_ERR_OP" : float64(2 * id))));
  }
});

test("a payload above gRPC's limit travels in chunks both ways", async () => {
  const [rank] = (await startGateways(1)).ranks;
  const bytes = Buffer.from(Uint32Array.from({ length: 4_500_000 }, (_, index) => index).buffer);
  const request = { id: 1, bcast: { data: { raw: { type: "ELEMENT_TYPE_UINT32", data: bytes } } } };
  const pieces = await converse(rank, chunked(request, 3_000_000));
  const { bcast } = responseDeserialize(Buffer.concat(pieces.map(({ chunk }) => chunk.data)));
  expect(bytes.equals(bcast.data.raw.data)).toBe(true);
});

test("cancel withdraws a receive, and the next one gets the message", async () => {
  const [rank] = (await startGateways(1)).ranks;
  const requests = [
    { id: 1, recv: {} },
    { id: 1, cancel: {} },
    { id: 2, send: { data: lone(5) } },
    { id: 3, recv: {} },
  ];
  expect((await converse(rank, requests)).sort((a, b) => a.id - b.id)).toMatchObject([
    { error: { status: status.CANCELLED } },
    { send: {} },
    { recv: { data: lone(5) } },
  ]);
});

test.each([
  ["bytes", { maxClientMessageBytes: 1000 }, 2000],
  ["bytes in assembly", { clientPendingBytes: 1000 }, 2000],
  ["list elements", {}, 2 ** 23],
])("a request with too many %s is refused, and the stream goes on", async (_, settings, length) => {
  const [rank] = (await startGateways(1, settings)).ranks;
  const large = { id: 1, send: { data: { uint8: { values: Array(length).fill(1) } } } };
  const answers = await converse(rank, [...chunked(large, length / 4), { id: 2, barrier: {} }]);
  expect(answers).toMatchObject([
    { id: "1", error: { mpiClass: "MPI_ERR_NO_MEM" } },
    { id: "2", barrier: {} },
  ]);
});

test("a broken run of chunks ends the stream, and frees what it held", async () => {
  const [rank] = (await startGateways(1, { maxClientCalls: 1 })).ranks;
  const [first] = chunked({ id: 1, send: { data: float64(1, 2) } }, 5);
  for (const requests of [[first], [first, { id: 2, barrier: {} }]])
    await expect(converse(rank, requests)).rejects.toMatchObject(
      failure(status.INVALID_ARGUMENT, "MPI_ERR_ARG"),
    );
  expect(await rank("Barrier")).toEqual({});
});

describe("attachments", () => {
  const bytes = Buffer.from(Float64Array.from({ length: 5000 }, (_, index) => index).buffer);
  const raw = (attachment) => ({ raw: { type: "ELEMENT_TYPE_FLOAT64", attachment } });
  const bcast = { data: raw(1), options: { encoding: "ENCODING_ATTACHED" } };
  const call = { id: 1, attachments: [bytes.length], bcast };
  const pieces = [{ attached: bytes.subarray(0, 3) }, { attached: bytes.subarray(3) }];

  test("an array travels behind its call, in pieces of any size, and behind the answer", async () => {
    const [rank] = (await startGateways(1)).ranks;
    const [answer, ...rest] = await converse(rank, [call, ...pieces]);
    expect(answer).toEqual({ id: "1", attachments: ["40000"], bcast: { data: raw(1) } });
    expect(Buffer.concat(rest.map(({ attached }) => attached)).equals(bytes)).toBe(true);
  });

  test.each([
    ["one that was not sent", {}, [{ ...call, bcast: { data: raw(2) } }, ...pieces], "ARG"],
    [
      "one named twice",
      {},
      [{ ...call, bcast: { data: { tuple: { items: [raw(1), raw(1)] } } } }, ...pieces],
      "ARG",
    ],
    ["one above the limit", { maxClientMessageBytes: 1000 }, [call, ...pieces], "NO_MEM"],
    ["a memory file of a client that is no program", {}, [{ ...call, memoryFile: { key: "a" } }], "ARG"],
  ])("a call with %s is refused, and the stream goes on", async (_, settings, requests, name) => {
    const [rank] = (await startGateways(1, settings)).ranks;
    const answers = await converse(rank, [...requests, { id: 2, barrier: {} }]);
    expect(answers.sort((a, b) => a.id - b.id)).toMatchObject([
      { error: { mpiClass: `MPI_ERR_${name}` } },
      { barrier: {} },
    ]);
  });

  test("too few bytes or too many end the stream, and free what it held", async () => {
    const [rank] = (await startGateways(1, { maxClientCalls: 1 })).ranks;
    for (const rest of [[], [{ id: 2, barrier: {} }], [{ attached: bytes }]])
      await expect(converse(rank, [call, pieces[0], ...rest])).rejects.toMatchObject(
        failure(status.INVALID_ARGUMENT, "MPI_ERR_ARG"),
      );
    expect(await rank("Barrier")).toEqual({});
  });
});
