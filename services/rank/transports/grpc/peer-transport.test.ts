import { once } from "node:events";
import fs from "node:fs";
import { Metadata } from "@grpc/grpc-js";
import { callMetadata, dial } from "../../../../lib/grpc/dial";
import { startServer } from "../../../../lib/grpc/server";
import { PeerServiceClient, PeerServiceService } from "../../../../proto/generated/rankwire/internal/v1/peer";
import { startProcess } from "../../../../test/support/launch";
import { describeWith } from "../../../../test/support/programs";
import { collect, frameOf, startPeers } from "../../../../test/support/transports";
import { FrameKind } from "../../ports/frames";

const ACCESS = { token: "sesame" };
const SIZES = [1, 16_380, 70_000, 3_000_000, 8];

const open = [];
afterEach(() => {
  jest.restoreAllMocks();
  for (const closable of open.splice(0)) closable.close();
});

async function ranks(accesses, alter) {
  const transports = await startPeers(accesses, { alter });
  open.push(...transports);
  return transports.map((transport) => ({ transport, ...collect(transport) }));
}

const pair = (alter, tokens = ["secret", "secret"]) =>
  ranks(
    tokens.map((token) => ({ token })),
    alter,
  );
const withPeerAt = (address) => (roster) => ({
  ...roster,
  members: [...roster.members, { address, process: "stock" }],
});
const chunk = (id, bytes) => frameOf(FrameKind.Data, { id, bytes });
const chunks = () => SIZES.map((size, id) => chunk(id + 1, Buffer.alloc(size, `chunk ${id}`)));
const digest = (frames) =>
  frames.map(({ kind, id, bytes }) => [kind, id, Buffer.from(bytes).toString("latin1")]);

test("frames that are ready together share one write, and a large payload is written from where it lies", async () => {
  const [a, b] = await pair();
  a.transport.send(1, chunk(0, Buffer.of(0)));
  await b.received(1);
  const [write, writev] = [jest.spyOn(fs, "writeSync"), jest.spyOn(fs, "writevSync")];
  for (let id = 1; id < 100; id++) a.transport.send(1, chunk(id, Buffer.of(id)));
  await b.received(100);
  expect(write).toHaveBeenCalledTimes(1);
  const payload = Buffer.alloc(1_000_000);
  a.transport.send(1, chunk(100, payload));
  await b.received(101);
  expect(writev.mock.calls.filter(([, pieces]) => pieces.includes(payload))).toHaveLength(1);
});

test.each([
  ["another run", (roster) => ({ ...roster, generation: `run ${roster.rank}` }), undefined, /another run/],
  ["another job", (roster) => ({ ...roster, job: `job ${roster.rank}` }), undefined, /another job/],
  [
    "another rank",
    (roster) => ({ ...roster, members: roster.members.toReversed() }),
    undefined,
    /belongs to rank/,
  ],
  ["another token", undefined, ["one", "two"], /token is missing or wrong/],
])("the handshake refuses %s, and the error shows the address tried", async (_, alter, tokens, reason) => {
  const [a, b] = await pair(alter, tokens);
  a.transport.send(1, chunk(0, Buffer.of(1)));
  expect(await a.lost).toMatch(reason);
  expect(await a.lost).toMatch(/^MPI_ERR_PROC_FAILED: rank 0 lost rank 1 on here, at 127\.0\.0\.1:\d+/);
  expect(b.frames).toEqual([]);
});

test("a peer that closes is reported", async () => {
  const [a, b] = await pair();
  a.transport.send(1, chunk(0, Buffer.of(1)));
  await b.received(1);
  b.transport.close();
  expect(await a.lost).toMatch(/lost rank 1/);
});

test("a malformed frame ends that link alone", async () => {
  const definition = { link: { ...PeerServiceService.link, responseSerialize: (bytes) => bytes } };
  const implementation = { link: (call) => call.write(Buffer.of(0x0a, 0x7f, 1)) };
  const babbler = await startServer("127.0.0.1:0", {}, [{ definition, implementation }]);
  open.push(babbler);
  const [a, b] = await pair(withPeerAt(babbler.address));
  a.transport.send(2, chunk(0, Buffer.of(1)));
  expect(await a.lost).toMatch(/lost rank 2.*malformed frame/);
  b.transport.send(0, chunk(9, Buffer.of(1)));
  expect(await a.received(1)).toMatchObject([{ id: 9 }]);
});

describe("a stock grpc-js peer, with the generated code", () => {
  test("serves a rank's call", async () => {
    const link = (call) => {
      call.sendMetadata(new Metadata());
      call.on("data", (frame) => call.write(frame));
    };
    const echo = await startServer("127.0.0.1:0", ACCESS, [
      { definition: PeerServiceService, implementation: { link } },
    ]);
    open.push(echo);
    const [rank] = await ranks([ACCESS], withPeerAt(echo.address));
    for (const frame of chunks()) rank.transport.send(1, frame);
    expect(digest(await rank.received(SIZES.length))).toEqual(digest(chunks()));
  });

  test("calls a rank", async () => {
    const [rank] = await ranks([ACCESS], withPeerAt("127.0.0.1:1"));
    const client = dial(PeerServiceClient, `127.0.0.1:${rank.transport.port}`, ACCESS);
    open.push(client);
    const metadata = callMetadata(ACCESS);
    const greeting = { job: "job", generation: "one", caller: "1", callee: "0", process: "stock" };
    for (const [name, value] of Object.entries(greeting)) metadata.set(`rankwire-${name}`, value);
    const call = client.link(metadata).on("error", () => undefined);
    await once(call, "metadata");
    for (const frame of chunks()) call.write(frame);
    for (const { id, bytes } of await rank.received(SIZES.length)) rank.transport.send(1, chunk(id, bytes));
    expect(digest(await call.take(SIZES.length).toArray())).toEqual(digest(chunks()));
  });
});

const PYTHON_PEER = `
import queue, sys
from concurrent.futures import ThreadPoolExecutor
import grpc

# Small windows and frames, and a ping ten times a second.
options = [("grpc.http2.lookahead_bytes", 2000), ("grpc.http2.bdp_probe", 0), ("grpc.http2.max_frame_size", 16384),
           ("grpc.keepalive_time_ms", 100), ("grpc.http2.max_pings_without_data", 0), ("grpc.enable_http_proxy", 0)]

def link(frames, context):
    context.send_initial_metadata(())
    yield from frames

SERVICE = "rankwire.internal.v1.PeerService"
if len(sys.argv) == 1:
    handler = grpc.method_handlers_generic_handler(SERVICE, {"Link": grpc.stream_stream_rpc_method_handler(link)})
    server = grpc.server(ThreadPoolExecutor(1), [handler], options=options)
    port = server.add_insecure_port("127.0.0.1:0")
    server.start()
    print("port", port, flush=True)
    server.wait_for_termination()
else:
    metadata = [("authorization", "Bearer sesame"), ("rankwire-job", "job"), ("rankwire-generation", "one"),
                ("rankwire-caller", "1"), ("rankwire-callee", "0"), ("rankwire-process", "stock")]
    echoes = queue.Queue()
    channel = grpc.insecure_channel(sys.argv[1], options)
    call = channel.stream_stream(f"/{SERVICE}/Link")(iter(echoes.get, None), metadata=metadata)
    call.initial_metadata()
    print("linked", flush=True)
    for frame in call:
        echoes.put(frame)
`;

describeWith(
  "grpcio",
  ["/usr/bin/python3", "-c", "import grpc"],
  "apt-get install python3-grpcio",
)("a grpcio peer", () => {
  function startPython(...args) {
    const python = startProcess("/usr/bin/python3", ["-c", PYTHON_PEER, ...args]);
    open.push({ close: () => python.child.kill() });
    return python;
  }

  async function expectEchoes(rank) {
    for (const frame of chunks()) rank.transport.send(1, frame);
    expect(digest(await rank.received(SIZES.length))).toEqual(digest(chunks()));
  }

  test("serves a rank's call", async () => {
    const [[, port]] = await startPython().waitFor(/port (\d+)/);
    const [rank] = await ranks([ACCESS], withPeerAt(`127.0.0.1:${port}`));
    await expectEchoes(rank);
  });

  test("calls a rank", async () => {
    const [rank] = await ranks([ACCESS], withPeerAt("127.0.0.1:1"));
    await startPython(`127.0.0.1:${rank.transport.port}`).waitFor(/linked/);
    await expectEchoes(rank);
  });
});
