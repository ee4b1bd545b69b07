// `helm test` for waiting ranks: one Allreduce call to each. The arguments are the ranks' name and number.
const { deepEqual } = require("node:assert/strict");
const { readFileSync } = require("node:fs");
const { setTimeout: sleep } = require("node:timers/promises");
const grpc = require("@grpc/grpc-js");
const { loadSync } = require("@grpc/proto-loader");

const { env } = process;
const [name, size] = [process.argv[1], Number(process.argv[2])];
const deadline = Date.now() + 120_000;
const load = (file) => grpc.loadPackageDefinition(loadSync(file, { includeDirs: ["/app/proto"] }));
const { RankService } = load("rankwire/v1/rank_service.proto").rankwire.v1;
const { Health } = load(require("grpc-health-check").protoPath).grpc.health.v1;

const pem = [env.RANKWIRE_TLS_CA, env.RANKWIRE_TLS_KEY, env.RANKWIRE_TLS_CERT];
const credentials = pem[0]
  ? grpc.credentials.createSsl(...pem.map((path) => readFileSync(path)))
  : grpc.credentials.createInsecure();
const options = {
  "grpc.enable_http_proxy": 0,
  "grpc.dns_min_time_between_resolutions_ms": 500,
  "grpc.max_reconnect_backoff_ms": 1000,
  ...(pem[0] && { "grpc.ssl_target_name_override": env.RANKWIRE_TLS_SERVER_NAME }),
};
const metadata = new grpc.Metadata({ waitForReady: true });
metadata.set("authorization", `Bearer ${env.RANKWIRE_TOKEN}`);

function call(rank, Service, method, request) {
  const client = new Service(`${name}-${rank}:7000`, credentials, options);
  return new Promise((resolve, reject) =>
    client[method](request, metadata, { deadline }, (error, response) => {
      client.close();
      if (error) reject(new Error(`rank ${rank}: ${error.message}`));
      else resolve(response);
    }),
  );
}

async function main() {
  const SERVING = 1;
  const ranks = Array.from({ length: size }, (_, rank) => rank);
  // All first: a collective that reached only some ranks would put their calls out of step.
  for (const rank of ranks) {
    while ((await call(rank, Health, "Check", {})).status !== SERVING) {
      if (Date.now() > deadline - 10_000)
        throw new Error(`rank ${rank} has not joined a world: read its log`);
      await sleep(250);
    }
  }
  const sum = (size * (size + 1)) / 2;
  const request = (rank) => ({ op: "OP_SUM", data: { float64: { values: [rank + 1] } } });
  const answers = await Promise.all(ranks.map((rank) => call(rank, RankService, "Allreduce", request(rank))));
  for (const { data } of answers) deepEqual(data.float64.values, [sum]);
  console.log(`allreduce on ${size} ranks gave ${sum}`);
}

main().catch(({ message }) => {
  console.error(message);
  process.exit(1);
});
