// The gateway's own gRPC server, against grpc-js and against bytes that no stock client would send.
import { once } from "node:events";
import { connect } from "node:http2";
import { gzipSync } from "node:zlib";
import { status } from "@grpc/grpc-js";
import { float64, lone, RankService, TOKEN } from "../../../test/support/clients";
import { slowTest } from "../../../test/support/depth";
import { failure, startGateways } from "../../../test/support/gateways";

function framed(message: Buffer, isCompressed = false, length = message.length) {
  const prefix = Buffer.of(Number(isCompressed), 0, 0, 0, 0);
  prefix.writeUInt32BE(length, 1);
  return Buffer.concat([prefix, message]);
}

async function statusOf(address: string, method: string, body: Buffer) {
  const session = connect(`http://${address}`);
  const stream = session.request({
    ":method": "POST",
    ":path": `/rankwire.v1.RankService/${method}`,
    "content-type": "application/grpc",
    authorization: `Bearer ${TOKEN}`,
  });
  const headers = {};
  for (const event of ["response", "trailers"]) stream.on(event, (more) => Object.assign(headers, more));
  await once(stream.end(body).resume(), "close");
  session.close();
  return Number(headers["grpc-status"]);
}

const SEND = RankService.service.Send.requestSerialize({ data: float64(1) });

test.each([
  ["a compressed message", "Send", framed(gzipSync(SEND), true), status.OK],
  ["one that is not compressed as it says", "Send", framed(SEND, true), status.UNIMPLEMENTED],
  [
    "one that inflates past the limit",
    "Send",
    framed(gzipSync(Buffer.alloc(2 ** 24 + 1)), true),
    status.RESOURCE_EXHAUSTED,
  ],
  ["a length past the limit", "Send", framed(SEND, false, 2 ** 24 + 1), status.RESOURCE_EXHAUSTED],
  ["half a message", "Send", framed(SEND).subarray(0, 8), status.INTERNAL],
  ["no message", "Send", Buffer.alloc(0), status.INVALID_ARGUMENT],
  ["two messages", "Send", Buffer.concat([framed(SEND), framed(SEND)]), status.INVALID_ARGUMENT],
  ["an unknown method", "Spawn", framed(SEND), status.UNIMPLEMENTED],
])("a call with %s gets its status", async (_, method, body, expected) => {
  const { addresses, ranks } = await startGateways(1);
  expect(await statusOf(addresses[0], method, body)).toBe(expected);
  expect(await ranks[0]("Barrier")).toEqual({});
});

test("Recv and Probe time out by themselves, and take a message that is there", async () => {
  const [rank] = (await startGateways(1)).ranks;
  for (const name of ["Probe", "Recv"]) {
    for (const timeoutSeconds of [0, 0.01])
      expect(await rank(name, { timeoutSeconds })).toEqual({ timedOut: true });
    for (const timeoutSeconds of [-1, NaN])
      await expect(rank(name, { timeoutSeconds })).rejects.toMatchObject(
        failure(status.INVALID_ARGUMENT, "MPI_ERR_ARG"),
      );
  }
  const waiting = rank("Recv", { tag: 1, timeoutSeconds: Infinity });
  for (const tag of [1, 2]) await rank("Send", { data: lone(tag), tag });
  expect(await waiting).toEqual({ data: lone(1), tag: 1 });
  expect(await rank("Probe", { timeoutSeconds: 0 })).toEqual({ tag: 2, count: "1" });
  expect(await rank("Recv", { timeoutSeconds: 0 })).toEqual({ data: lone(2), tag: 2 });
});

slowTest("thousands of polls that time out leave the connection's other calls alone", async () => {
  const [rank] = (await startGateways(1)).ranks;
  const unrelated = rank("Recv", { tag: 9 });
  for (let round = 0; round < 30; round++) {
    const polls = Array.from({ length: 100 }, () => rank("Recv", { tag: 1, timeoutSeconds: 0.001 }));
    expect(await Promise.all(polls)).toEqual(Array(100).fill({ timedOut: true }));
  }
  await rank("Send", { data: lone(5), tag: 9 });
  expect(await unrelated).toEqual({ data: lone(5), tag: 9 });
});
