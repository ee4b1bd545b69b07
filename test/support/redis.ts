import { spawn } from "node:child_process";
import { once } from "node:events";
import { connect, createServer, type Socket } from "node:net";
import { Redis } from "ioredis";
import { describeWith } from "./programs";

export const describeWithRedis = describeWith(
  "redis-server",
  ["redis-server", "--version"],
  "apt-get install redis-server",
);

export async function freePort(): Promise<number> {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address() as { port: number };
  await new Promise((resolve) => server.close(resolve));
  return port;
}

/** A real Redis on loopback, which saves nothing. `argumentsFor` may replace how it listens. */
export async function startRedis(
  argumentsFor = (port: number) => ["--port", `${port}`],
  wantedPort?: number,
) {
  for (let attempt = 0; ; attempt++) {
    const port = wantedPort ?? (await freePort());
    const server = spawn("redis-server", ["--bind", "127.0.0.1", "--save", "", ...argumentsFor(port)]);
    const exited = once(server, "exit");
    let log = "";
    const ready = new Promise((resolve) =>
      server.stdout.on("data", (text) => /Ready to accept/i.test((log += text)) && resolve(true)),
    );
    if (!(await Promise.race([ready, exited.then(() => false)]))) {
      // Another process may have taken the port meanwhile.
      if (attempt < 3) continue;
      throw new Error(`redis-server did not start:\n${log}`);
    }
    return {
      port,
      url: `redis://127.0.0.1:${port}`,
      /** Runs one command on a connection of its own. */
      async call(command: string, ...parameters: string[]) {
        const client = new Redis({ port, host: "127.0.0.1", protocol: 2 });
        return client.call(command, ...parameters).finally(() => client.disconnect());
      },
      async stop() {
        server.kill("SIGKILL");
        await exited;
      },
    };
  }
}

/** Forwards to a port on loopback. Each piece of data asks `shouldCut`, which ends the connection in its place. */
export async function startCuttingProxy(port: number, shouldCut: () => boolean) {
  const sockets = new Set<Socket>();
  const server = createServer({ noDelay: true }, (client) => {
    const upstream = connect({ port, host: "127.0.0.1", noDelay: true });
    for (const [from, to] of [
      [client, upstream],
      [upstream, client],
    ]) {
      sockets.add(from);
      from.on("data", (data) => (shouldCut() ? from.destroy() : to.write(data)));
      from.on("error", () => undefined);
      from.on("close", () => sockets.delete(from) && to.destroy());
    }
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  return {
    url: `redis://127.0.0.1:${(server.address() as { port: number }).port}`,
    async stop() {
      for (const socket of sockets) socket.destroy();
      await new Promise((resolve) => server.close(resolve));
    },
  };
}
