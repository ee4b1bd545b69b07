// A whole job whose ranks reach each other only through nginx, which speaks gRPC and knows nothing of the splice.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { freePorts } from "./support/clients";
import { eventually, ROOT, scratchFolder, startProcess, startRankwire } from "./support/launch";
import { describeWith } from "./support/programs";

const SIZE = 3;

const PROGRAM = `require(${JSON.stringify(ROOT)}).run(async (world) => {
  const { rank, size } = world;
  const sums = await world.allreduce(Float64Array.from({ length: 500_000 }, (_, at) => at + rank), "sum");
  const blocks = await world.alltoall(Array.from({ length: size }, () => new Uint8Array(300_000).fill(rank + 1)));
  const names = await world.allgather("rank " + rank);
  console.log(JSON.stringify({
    rank,
    wrongSums: sums.filter((sum, at) => sum !== 3 * at + 3).length,
    wrongBytes: blocks.flatMap((block, from) => [...block].filter((byte) => byte !== from + 1)).length,
    names,
  }));
});`;

/** Rank r listens on 127.0.0.1, and gives its peers the same port on 127.0.0.2, where nginx listens. */
const nginxConf = (ports) => `
  daemon off; master_process off; pid nginx.pid; error_log stderr notice;
  events {}
  http {
    ${["client_body", "proxy", "fastcgi", "uwsgi", "scgi"].map((kind) => `${kind}_temp_path ${kind};`).join(" ")}
    log_format calls "$uri $bytes_sent";
    access_log calls.log calls;
    client_max_body_size 0;
    ${ports.map((port) => `server { listen 127.0.0.2:${port} http2; location / { grpc_pass grpc://127.0.0.1:${port}; } }`).join("\n")}
  }`;

describeWith(
  "nginx",
  ["nginx", "-v"],
  "apt-get install nginx-light",
)("through nginx's grpc_pass", () => {
  test("collectives of megabytes give the right results", async () => {
    const firstPort = await freePorts(SIZE);
    const ports = Array.from({ length: SIZE }, (_, rank) => firstPort + rank);
    const cwd = scratchFolder({ "nginx.conf": nginxConf(ports), "program.js": PROGRAM });
    const nginx = startProcess("nginx", ["-p", cwd, "-e", "stderr", "-c", "nginx.conf"]);
    const coordinator = startRankwire(["coordinator", "--listen", "127.0.0.1:0"]);
    try {
      await nginx.waitFor(/using the "\w+" event method/);
      const [[, address]] = await coordinator.waitFor(/listening on (\S+)/);
      const ranks = ports.map((port, rank) => {
        const env = {
          RANKWIRE_COORDINATOR: address,
          RANKWIRE_SIZE: String(SIZE),
          RANKWIRE_RANK: String(rank),
          RANKWIRE_NODE: `node-${rank}`,
          RANKWIRE_LISTEN: `127.0.0.1:${port}`,
          RANKWIRE_ADVERTISE: "127.0.0.2",
        };
        return startProcess(process.execPath, ["program.js"], { cwd, env }).finished;
      });
      for (const [rank, { code, stdout, stderr }] of (await Promise.all(ranks)).entries()) {
        expect([code, stderr]).toEqual([0, ""]);
        const names = ["rank 0", "rank 1", "rank 2"];
        expect(JSON.parse(stdout)).toEqual({ rank, wrongSums: 0, wrongBytes: 0, names });
      }
      const longCalls = () =>
        readFileSync(join(cwd, "calls.log"), "utf8").match(
          /^\/rankwire\.internal\.v1\.PeerService\/Link \d{6,}$/gm,
        );
      await eventually(() => longCalls()?.length === 3, "nginx has carried one call for each pair");
    } finally {
      for (const { child } of [nginx, coordinator]) child.kill();
    }
  });
});
