// What a link itself allows: plain TCP, timed as `rankwire bench` times a ping-pong and a two-rank allreduce,
// which moves its size in both directions at once. Rankwire only starts the processes and passes the port.
import { once } from "node:events";
import { type AddressInfo, connect, createServer, type Socket } from "node:net";
import { run } from "rankwire";
import { parseCase } from "../../cli/bench/cases.js";
import { secondsEach } from "../../cli/bench/method.js";

await run(async (world) => {
  const [host, ...cases] = process.argv.slice(2);
  const server = world.rank === 0 ? createServer().listen(0, host) : undefined;
  if (server) await once(server, "listening");
  const accepted = server && once(server, "connection");
  const port = await world.bcast((server?.address() as AddressInfo | undefined)?.port ?? 0, { root: 0 });
  const socket = accepted ? ((await accepted)[0] as Socket) : connect(port, host);
  let pendingBytes = 0;
  socket.on("data", (piece) => (pendingBytes += piece.length));

  for (const name of cases) {
    const { kind, amount } = parseCase(name);
    const data = Buffer.alloc(amount);
    const waitsFirst = kind === "pingpong" && world.rank === 1;
    const seconds = await secondsEach(async (repetitions) => {
      await world.barrier();
      const start = world.wtime();
      for (let count = 0; count < repetitions; count++) {
        if (!waitsFirst) socket.write(data);
        while (pendingBytes < amount) await once(socket, "data");
        pendingBytes -= amount;
        if (waitsFirst) socket.write(data);
      }
      return world.allreduce(world.wtime() - start, "max");
    });
    const microseconds = seconds * (kind === "pingpong" ? 5e5 : 1e6);
    if (world.rank === 0) console.log(JSON.stringify({ case: name, microseconds }));
  }
  socket.end();
  server?.close();
});
