import { MpiError } from "../../lib/errors";
import { readSettings, type Settings } from "../../lib/settings";
import { Gateway } from "../../services/rank/gateway/gateway";
import { startGatewayServer } from "../../services/rank/gateway/server";
import { connect, TOKEN } from "./clients";
import { startWorld } from "./world";

const servers = [];
afterEach(() => servers.splice(0).forEach((server) => server.close()));

/** A world in this process, with a real gRPC server and client for each rank. `worlds` drives them as a program would. */
export async function startGateways(size: number, settings: Partial<Settings> = {}) {
  const sessions = await startWorld({ size, settings });
  const generations = [];
  const ranks = [];
  const addresses = [];
  for (const session of sessions) {
    const gateway = new Gateway(readSettings({}, settings));
    generations.push(gateway.attach(session));
    const server = await startGatewayServer("127.0.0.1:0", { token: TOKEN }, gateway, []);
    addresses.push(server.address);
    servers.push(server, {
      close: () => session.onLost(new MpiError("MPI_ERR_OTHER", "the test has ended")),
    });
    ranks.push(connect(server.address));
  }
  const all = (name: string, request: object | ((rank: number) => object) = {}) =>
    Promise.all(
      ranks.map((call, rank) => call(name, typeof request === "function" ? request(rank) : request)),
    );
  return { ranks, all, addresses, generations, worlds: sessions.map(({ world }) => world) };
}

export function failure(code: number, mpiClass: string) {
  return { code, details: expect.stringMatching(new RegExp(`^${mpiClass}: `)) };
}

export async function until(check: () => unknown): Promise<void> {
  while (!(await check())) await new Promise((resolve) => setTimeout(resolve, 2));
}
