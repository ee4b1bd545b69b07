import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { connect, createServer, type Socket } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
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

export interface RedisOptions {
  /** Valkey's server takes the same arguments. */
  program?: string;
  /** The lines of a configuration file, which a Sentinel needs. */
  config?: string[];
}

/** A real Redis on loopback, which saves nothing unless it is told to. `argumentsFor` may replace how it listens. */
export async function startRedis(
  argumentsFor = (port: number) => ["--port", `${port}`],
  { program = "redis-server", config = [] }: RedisOptions = {},
) {
  const folder = mkdtempSync(join(tmpdir(), "rankwire-redis-"));
  writeFileSync(join(folder, "redis.conf"), ["bind 127.0.0.1", ...config, ""].join("\n"));
  let port, server, exited;
  const start = async () => {
    for (let attempt = 0; ; attempt++) {
      const wanted = port ?? (await freePort());
      server = spawn(program, ["redis.conf", ...argumentsFor(wanted), "--save", ""], { cwd: folder });
      exited = once(server, "exit");
      let log = "";
      const ready = new Promise((resolve) =>
        server.stdout.on("data", (text) => /Ready to accept|\+monitor/i.test((log += text)) && resolve(true)),
      );
      if (await Promise.race([ready, exited.then(() => false)])) return (port = wanted);
      // Another process may have taken the port meanwhile.
      if (attempt === 3) throw new Error(`${program} did not start:\n${log}`);
    }
  };
  const kill = async () => {
    server.kill("SIGKILL");
    await exited;
  };
  await start();
  return {
    port,
    url: `redis://127.0.0.1:${port}`,
    /** Runs one command on a connection of its own. */
    async call(command: string, ...parameters: (string | number)[]) {
      const client = new Redis({ port, host: "127.0.0.1", protocol: 2 });
      return client.call(command, ...parameters).finally(() => client.disconnect());
    },
    signal: (name: NodeJS.Signals) => server.kill(name),
    kill,
    /** After `kill`: on the same port, with what the last SAVE held, if there was one. */
    start,
    async stop() {
      await kill();
      rmSync(folder, { recursive: true, force: true });
    },
  };
}

/**
 * A stable address, which forwards to a port on loopback. Each piece of data asks `shouldCut`, which ends the
 * connection in its place.
 */
export async function startProxy(port: number, shouldCut = () => false) {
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
  const cut = () => sockets.forEach((socket) => socket.destroy());
  return {
    url: `redis://127.0.0.1:${(server.address() as { port: number }).port}`,
    /** Connections that are open stay where they are. */
    leadTo: (other: number) => (port = other),
    cut,
    async stop() {
      cut();
      await new Promise((resolve) => server.close(resolve));
    },
  };
}
