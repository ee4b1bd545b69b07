// The first process of a client's container. It starts the command whenever the pod's rank asks, so that the
// command lives and ends as the rank's own child would. The argument is its socket.
import type { ChildProcess } from "node:child_process";
import { once } from "node:events";
import { rmSync } from "node:fs";
import { createServer, type Socket } from "node:net";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import type { FromAgent, ToAgent } from "./agent-link";
import { type ClientOrders, spawnClient } from "./client-process";

/** A process that the command left running may hold its output open for ever. */
const LAST_OUTPUT_MS = 1000;

function start(socket: Socket, orders: ClientOrders): ChildProcess {
  const send = (news: FromAgent): boolean => socket.write(`${JSON.stringify(news)}\n`);
  const options = { stdio: ["ignore", "pipe", "pipe"] as ["ignore", "pipe", "pipe"], detached: true };
  const { child, exited } = spawnClient(orders, join(__dirname, "python"), options);
  for (const stream of ["stdout", "stderr"] as const) {
    socket.on("drain", () => child[stream]?.resume());
    child[stream]?.on("data", (bytes: Buffer) => {
      if (!send({ stream, base64: bytes.toString("base64") })) child[stream]!.pause();
    });
  }
  const closed = once(child, "close").catch(() => undefined);
  void exited.then(async (exit) => {
    await Promise.race([closed, sleep(LAST_OUTPUT_MS)]);
    send({ exit });
  });
  return child;
}

function serve(socket: Socket): void {
  let child: ChildProcess | undefined;
  const signalGroup = (signal: NodeJS.Signals): void => {
    try {
      if (child?.pid !== undefined) process.kill(-child.pid, signal);
    } catch {
      // All of its processes have ended.
    }
  };
  socket.once("close", () => signalGroup("SIGKILL"));
  const lines = createInterface({ input: socket }).on("error", () => undefined);
  lines.on("line", (line) => {
    const order = JSON.parse(line) as ToAgent;
    if ("start" in order) child = start(socket, order.start);
    else if (order.signal.startsWith("SIGUSR")) child?.kill(order.signal);
    else signalGroup(order.signal);
  });
}

const path = process.argv[2]!;
rmSync(path, { force: true });
// The pod's containers may run as different users.
createServer(serve).listen({ path, writableAll: true });
process.on("SIGTERM", () => process.exit(0));
console.log("The client's output is in the log of the container named rank.");
