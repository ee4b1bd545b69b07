// The floor under our transport: grpc-js alone, with identity serializers, data flowing from server to client in
// chunks, and polling. For a collective the two sides only swap its bytes, and nothing is summed or put in place.
// Rankwire starts the two processes and swaps their ports.
import { promisify } from "node:util";
import { Client, credentials, Server, ServerCredentials, type ServerWritableStream } from "@grpc/grpc-js";
import { run } from "rankwire";
import { parseCase } from "../../cli/bench/cases.js";
import { secondsEach } from "../../cli/bench/method.js";

const CHUNK_BYTES = 256 * 1024;
const PATH = "/Bare/Listen";
const same = (bytes: Buffer): Buffer => bytes;

void run(async (world) => {
  const server = new Server();
  const outgoing = new Promise<ServerWritableStream<Buffer, Buffer>>((listen) => {
    const codecs = {
      requestSerialize: same,
      requestDeserialize: same,
      responseSerialize: same,
      responseDeserialize: same,
    };
    server.addService(
      { listen: { path: PATH, requestStream: false, responseStream: true, ...codecs } },
      { listen },
    );
  });
  const port = await promisify(server.bindAsync.bind(server))(
    "127.0.0.1:0",
    ServerCredentials.createInsecure(),
  );
  const peer = 1 - world.rank;
  const { data: peerPort } = await world.sendrecv(port, { dest: peer, source: peer });
  const options = { "grpc-node.flow_control_window": 32 * 2 ** 20, "grpc.enable_http_proxy": 0 };
  const client = new Client(`127.0.0.1:${peerPort}`, credentials.createInsecure(), options);
  const incoming = client.makeServerStreamRequest(PATH, same, same, Buffer.alloc(0));
  incoming.on("error", () => undefined);
  const stream = await outgoing;

  let pendingBytes = 0;
  let wake = (): void => undefined;
  incoming.on("data", (chunk: Buffer) => {
    pendingBytes += chunk.length;
    wake();
  });
  let poller = setImmediate(function poll() {
    poller = setImmediate(poll);
  });

  for (const name of process.argv.slice(2)) {
    const { kind, amount: bytes } = parseCase(name);
    if (!["pingpong", "barrier", "allreduce", "alltoall"].includes(kind)) continue;
    const amount = Math.max(bytes, 1);
    const answers = kind === "pingpong" && world.rank === 1;
    const data = Buffer.alloc(amount, 1);
    const send = (): void => {
      for (let offset = 0; offset < amount; offset += CHUNK_BYTES)
        stream.write(data.subarray(offset, offset + CHUNK_BYTES));
    };
    const seconds = await secondsEach(async (repetitions) => {
      const start = world.wtime();
      for (let count = 0; count < repetitions; count++) {
        if (!answers) send();
        while (pendingBytes < amount) await new Promise<void>((resolve) => (wake = resolve));
        pendingBytes -= amount;
        if (answers) send();
      }
      return world.allreduce(world.wtime() - start, "max");
    });
    const microseconds = (kind === "pingpong" ? seconds / 2 : seconds) * 1e6;
    if (world.rank === 0) console.log(JSON.stringify({ case: name, microseconds }));
  }
  await world.barrier();
  clearImmediate(poller);
  client.close();
  server.forceShutdown();
});
