// A gRPC client that shares no code with the gateway: it reads the protos at run time.
import { createServer } from "node:net";
import { join } from "node:path";
import { credentials, loadPackageDefinition, Metadata } from "@grpc/grpc-js";
import { loadSync } from "@grpc/proto-loader";
import { protoPath } from "grpc-health-check";

export const TOKEN = "secret";

const includeDirs = [join(__dirname, "..", "..", "proto")];
const protos = loadPackageDefinition(
  loadSync(["rankwire/v1/rank_service.proto", protoPath], { includeDirs, longs: String, enums: String }),
);
export const RankService = protos.rankwire.v1.RankService;

const CHANNEL = {
  "grpc.enable_http_proxy": 0,
  "grpc.use_local_subchannel_pool": 1,
  "grpc.initial_reconnect_backoff_ms": 50,
  "grpc.max_reconnect_backoff_ms": 100,
};
const opened = [];
afterAll(() => opened.forEach((client) => client.close()));

export function connect(address: string, token = TOKEN) {
  const client = new RankService(address, credentials.createInsecure(), CHANNEL);
  opened.push(client);
  const metadata = new Metadata();
  metadata.set("authorization", `Bearer ${token}`);
  const call = (name: string, request = {}, options = {}) =>
    new Promise((resolve, reject) =>
      client[name](request, metadata, options, (error, response) =>
        error ? reject(error) : resolve(response),
      ),
    );
  return Object.assign(call, { client, metadata, session: () => client.Session(metadata) });
}

/** Asks without a token. Undefined while nothing listens. */
export function health(address: string, service = ""): Promise<string | undefined> {
  const client = new protos.grpc.health.v1.Health(address, credentials.createInsecure(), CHANNEL);
  return new Promise((resolve) => client.Check({ service }, (_, answer) => resolve(answer?.status))).finally(
    () => client.close(),
  );
}

export const float64 = (...values: number[]) => ({ float64: { values } });
export const lone = (numberValue: number) => ({ value: { numberValue } });

function isFree(port: number): Promise<boolean> {
  const probe = createServer();
  return new Promise((resolve) => {
    probe
      .once("error", () => resolve(false))
      .listen(port, "127.0.0.1", () => probe.close(() => resolve(true)));
  });
}

/** The first of `count` free ports in a row, below the range that the system hands out. */
export async function freePorts(count: number): Promise<number> {
  for (;;) {
    const first = 10_000 + Math.floor(Math.random() * 20_000);
    const free = await Promise.all(Array.from({ length: count }, (_, index) => isFree(first + index)));
    if (free.every(Boolean)) return first;
  }
}
