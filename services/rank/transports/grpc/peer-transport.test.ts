import { Writable } from "node:stream";
import { MessageCutter } from "../../../../lib/grpc/direct-reader";
import { DirectWriter } from "../../../../lib/grpc/direct-writer";
import { startServer } from "../../../../lib/grpc/server";
import { PeerServiceService } from "../../../../proto/generated/rankwire/internal/v1/peer";
import { Frame, FrameKind } from "../../ports/frames";
import { PeerTransport } from "./peer-transport";

const open = [];
afterEach(() => {
  jest.restoreAllMocks();
  for (const closable of open.splice(0)) closable.close();
});

/** Two transports on loopback. `alter` changes what each of them is told. */
async function pair(alter = (_rank, roster) => roster, tokens = ["secret", "secret"]) {
  const transports = await Promise.all(tokens.map((token) => PeerTransport.start("127.0.0.1:0", { token })));
  open.push(...transports);
  const members = transports.map(({ port }) => ({
    address: `127.0.0.1:${port}`,
    host: "here",
    node: "",
    process: "",
  }));
  return transports.map((transport, rank) => {
    const roster = alter(rank, { job: "job", generation: "one", rank, members, windowAddresses: [] });
    transport.wire({
      roster,
      requestDial: (peer) => transports[peer].onDialRequest(rank),
      onTraffic: () => undefined,
    });
    const frames = [];
    let onFrame = () => undefined;
    const lost = new Promise((resolve) => {
      transport.listen({
        onFrame: (_peer, frame) => {
          frames.push({ id: frame.id, bytes: Buffer.from(frame.bytes) });
          onFrame();
        },
        onPeerLost: (_peer, error) => resolve(error.message),
      });
    });
    const received = async (count) => {
      while (frames.length < count) await new Promise((resolve) => (onFrame = resolve));
      return frames;
    };
    return { transport, lost, received, address: members[rank].address };
  });
}

const chunk = (id, bytes) => Object.assign(new Frame(FrameKind.Data), { id, bytes });

test("frames keep their order from before the connection, and are safe to change once they have departed", async () => {
  const [a, b] = await pair();
  const sizes = [1, 300_000, 0, 7, 5_000_000, 2];
  sizes.forEach((size, id) => {
    const bytes = Buffer.alloc(size, id + 1);
    a.transport.send(1, chunk(id, bytes), { departed: () => bytes.fill(0) });
  });
  const frames = await b.received(sizes.length);
  expect(frames.map(({ id, bytes }) => bytes.equals(Buffer.alloc(sizes[id], id + 1)) && id)).toEqual([
    0, 1, 2, 3, 4, 5,
  ]);
});

test("frames that are ready together share one gRPC message, and take our short cuts through grpc-js", async () => {
  const [a, b] = await pair();
  const write = jest.spyOn(DirectWriter.prototype, "write");
  const streamWrite = jest.spyOn(Writable.prototype, "write");
  const cut = jest.spyOn(MessageCutter.prototype, "write");
  for (let id = 0; id < 100; id++) a.transport.send(1, chunk(id, Buffer.of(id)));
  await b.received(100);
  expect(write).toHaveBeenCalledTimes(1);
  expect(
    streamWrite.mock.contexts.filter((stream) => stream.constructor.name === "ServerWritableStreamImpl"),
  ).toEqual([]);
  expect(cut).toHaveBeenCalled();
});

test.each([
  ["another run", (rank, roster) => ({ ...roster, generation: `run ${rank}` }), undefined, /another run/],
  ["another job", (rank, roster) => ({ ...roster, job: `job ${rank}` }), undefined, /another job/],
  [
    "another rank",
    (_, roster) => ({ ...roster, members: roster.members.toReversed() }),
    undefined,
    /belongs to rank/,
  ],
  ["another token", undefined, ["one", "two"], /token is missing or wrong/],
])("the handshake refuses %s, and the error shows the address tried", async (_, alter, tokens, reason) => {
  const [a] = await pair(alter, tokens);
  a.transport.send(1, chunk(0, Buffer.of(1)));
  expect(await a.lost).toMatch(reason);
  expect(await a.lost).toMatch(/^MPI_ERR_PROC_FAILED: rank 0 lost rank 1 on here, at 127\.0\.0\.1:\d+/);
});

test("a peer that closes is reported", async () => {
  const [a, b] = await pair();
  a.transport.send(1, chunk(0, Buffer.of(1)));
  await b.received(1);
  b.transport.close();
  expect(await a.lost).toMatch(/lost rank 1/);
});

test("a malformed frame ends that stream alone", async () => {
  const definition = { listen: { ...PeerServiceService.listen, responseSerialize: (bytes) => bytes } };
  const implementation = { listen: (call) => call.write(Buffer.of(0x0a, 0x7f, 1)) };
  const babbler = await startServer("127.0.0.1:0", {}, [{ definition, implementation }]);
  open.push(babbler);
  const [a, b] = await pair((_, roster) => ({
    ...roster,
    members: [...roster.members, { address: babbler.address }],
  }));
  a.transport.onDialRequest(2);
  expect(await a.lost).toMatch(/lost rank 2.*malformed frame/);
  b.transport.send(0, chunk(9, Buffer.of(1)));
  expect(await a.received(1)).toMatchObject([{ id: 9 }]);
});
