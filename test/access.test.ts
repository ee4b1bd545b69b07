import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Client, status } from "@grpc/grpc-js";
import { checkExposure } from "../lib/grpc/access";
import { callMetadata, dial } from "../lib/grpc/dial";
import { readTlsFiles } from "../lib/grpc/tls";
import { readSettings, toEnvironment } from "../lib/settings";
import { CoordinatorServiceService } from "../proto/generated/rankwire/internal/v1/coordinator";
import { PeerServiceService } from "../proto/generated/rankwire/internal/v1/peer";
import { WindowServiceService } from "../proto/generated/rankwire/internal/v1/window";
import { startCoordinator } from "../services/coordinator/server";
import { PeerTransport } from "../services/rank/transports/grpc/peer-transport";
import { startWindowService } from "../services/window/server";
import { freePorts, health, RankService, TOKEN } from "./support/clients";
import { program, rankwire, runJob, scratchFolder, startProcess, startRankwire } from "./support/launch";
import { describeWith } from "./support/programs";
import { tlsIdentity } from "./support/tls";

const LISTEN = "127.0.0.1:0";

/** Starts the three services, and gives each of their methods with its address. */
async function startServices(access) {
  const settings = readSettings({}, access);
  const coordinator = await startCoordinator(LISTEN, settings, { windowAddresses: [] });
  const window = await startWindowService(LISTEN, settings);
  const peer = await PeerTransport.start(LISTEN, settings);
  peer.wire({ roster: { job: "other", members: [] } });
  peer.listen({});
  const methods = [
    [CoordinatorServiceService, coordinator.address],
    [WindowServiceService, window.address],
    [PeerServiceService, `127.0.0.1:${peer.port}`],
  ].flatMap(([definition, address]) => Object.values(definition).map(({ path }) => ({ path, address })));
  return { methods, close: () => Promise.all([coordinator.close(), window.close(), peer.close()]) };
}

/** The status of a call that sends one empty message. */
function statusOf({ path, address }, access) {
  const client = dial(Client, address, access);
  const same = (bytes) => bytes;
  const call = client.makeBidiStreamRequest(path, same, same, callMetadata(access));
  call.on("error", () => undefined).resume();
  call.end(Buffer.alloc(0));
  return new Promise((resolve) => call.on("status", ({ code }) => resolve(code))).finally(() =>
    client.close(),
  );
}

async function expectStatuses(server, expectations) {
  const { methods, close } = await startServices(server);
  try {
    for (const method of methods) {
      for (const [caller, refusal] of expectations) {
        const code = await statusOf(method, caller);
        const refused = code === status.UNAUTHENTICATED || code === status.UNAVAILABLE ? code : undefined;
        expect([method.path, caller, refused]).toEqual([method.path, caller, refusal]);
      }
    }
  } finally {
    await close();
  }
}

test("every internal call checks the token", async () => {
  await expectStatuses({ token: "secret\n" }, [
    [{}, status.UNAUTHENTICATED],
    [{ token: "secre" }, status.UNAUTHENTICATED],
    [{ token: "secret" }, undefined],
  ]);
});

test("a service beyond loopback needs a token, mutual TLS or the explicit flag", async () => {
  for (const host of ["127.0.0.1", "127.0.1.1", "localhost", "::1"]) checkExposure(host, {});
  for (const access of [{ token: "t" }, { mutualTls: true }, { allowUnauthenticated: true }])
    checkExposure("::", access);
  for (const host of ["0.0.0.0", "::", "127.0.0.1.example"])
    expect(() => checkExposure(host, {})).toThrow(/needs a token/);
  const { code, stderr } = await rankwire(["coordinator", "--listen", "0.0.0.0:0"]);
  expect([code, stderr]).toEqual([1, expect.stringContaining("--allow-unauthenticated")]);
});

test.each(["two words", "line\nbreak", "naïve", " "])(
  "the token %j is refused without being shown",
  (token) => {
    expect(() => callMetadata({ token })).toThrow(
      /^MPI_ERR_ARG: the token must be printable ASCII, with no spaces, and not empty$/,
    );
  },
);

describeWith(
  "grpcurl",
  ["grpcurl", "-version"],
  "conda-forge's grpcurl",
)("health is open and reflection needs the token", () => {
  test.each([
    ["coordinator", "CoordinatorService", "Attend"],
    ["window", "WindowService", "Exchange"],
  ])("on rankwire %s", async (command, name, method) => {
    const service = startRankwire([command, "--listen", LISTEN], { env: { RANKWIRE_TOKEN: TOKEN } });
    const [[, address]] = await service.waitFor(/listening on (\S+)/);
    const describe = (...flags) =>
      startProcess("grpcurl", ["-plaintext", ...flags, address, "describe", `rankwire.internal.v1.${name}`])
        .finished;
    expect([await health(address), await health(address, "liveness")]).toEqual(["SERVING", "SERVING"]);
    expect((await describe()).stderr).toMatch("Unauthenticated");
    expect((await describe("-H", `authorization: Bearer ${TOKEN}`)).stdout).toMatch(`rpc ${method}`);
    service.child.kill();
    await service.finished;
  });
});

describeWith(
  "openssl",
  ["openssl", "version"],
  "apt-get install openssl",
)("TLS", () => {
  const folder = scratchFolder();
  const identity = (name, subject) => tlsIdentity(folder, name, subject);
  let ours, theirs;
  beforeAll(() => ([ours, theirs] = [identity("ours"), identity("theirs")]));

  test("every service refuses plain text, and callers refuse another authority or name", async () => {
    await expectStatuses(ours, [
      [{}, status.UNAVAILABLE],
      [theirs, status.UNAVAILABLE],
      [{ ...ours, tlsServerName: "other" }, status.UNAVAILABLE],
      [{ tlsCa: ours.tlsCa, tlsServerName: "rankwire" }, undefined],
    ]);
  });

  test("an IP address, dialled or given as the server name, is checked against the certificate", async () => {
    const loopback = { ...identity("loopback", "IP:127.0.0.1"), tlsServerName: undefined };
    await expectStatuses(loopback, [
      [loopback, undefined],
      [{ ...loopback, tlsServerName: "127.0.0.1" }, undefined],
      [{ ...loopback, tlsServerName: "127.0.0.2" }, status.UNAVAILABLE],
    ]);
    await expectStatuses(ours, [[{ ...ours, tlsServerName: undefined }, status.UNAVAILABLE]]);
  });

  test("with mutual TLS every service refuses a caller without our certificate", async () => {
    await expectStatuses({ ...ours, mutualTls: true }, [
      [{ tlsCa: ours.tlsCa, tlsServerName: "rankwire" }, status.UNAVAILABLE],
      [{ ...theirs, tlsCa: ours.tlsCa }, status.UNAVAILABLE],
      [ours, undefined],
    ]);
  });

  test("a job runs over mutual TLS, with large messages and a window", async () => {
    const body = `
      const sums = await world.allreduce(new Float64Array(1e6).fill(world.rank + 1), "sum");
      const window = await world.createWindow(new Int32Array(1));
      await window.fence();
      await window.accumulate(Int32Array.of(5), "sum", { target: 0 });
      await window.fence();
      if (world.rank === 0) console.log(new Set(sums), window.local[0]);
      await window.free();`;
    const { stdout, stderr } = await runJob(3, program(body), {
      env: toEnvironment({ ...ours, mutualTls: true }),
    });
    expect({ stdout, stderr }).toEqual({ stdout: "Set(1) { 6 } 15\n", stderr: "" });
  });

  test("the clients' port takes only callers with our certificate", async () => {
    const port = await freePorts(1);
    const env = toEnvironment({ ...ours, mutualTls: true, token: TOKEN });
    const world = startRankwire(["serve", "-n", "1", "--port", String(port)], { env });
    await world.waitFor(/The world is ready/);
    const barrier = { path: RankService.service.Barrier.path, address: `127.0.0.1:${port}` };
    const callers = [{}, { tlsCa: ours.tlsCa, tlsServerName: "rankwire" }, ours];
    const codes = await Promise.all(callers.map((caller) => statusOf(barrier, { ...caller, token: TOKEN })));
    expect(codes).toEqual([status.UNAVAILABLE, status.UNAVAILABLE, status.OK]);
    world.child.kill();
    await world.finished;
  });

  test("PEM files may have a BOM, CRLF and a title; a wrong file is named", () => {
    const saved = join(folder, "saved.crt");
    writeFileSync(
      saved,
      `\uFEFFOur certificate\r\n${readFileSync(ours.tlsCert, "utf8").replaceAll("\n", "\r\n")}`,
    );
    expect(readTlsFiles({ ...ours, tlsCert: saved }).cert.toString()).toMatch(/^-----BEGIN CERT/);
    expect(() => readTlsFiles({ ...ours, tlsKey: theirs.tlsKey })).toThrow(/cannot be used together/);
    expect(() => readTlsFiles({ ...ours, tlsKey: undefined })).toThrow(/needs both/);
    expect(() => readTlsFiles({ ...ours, tlsCa: join(folder, "none") })).toThrow(
      /cannot read RANKWIRE_TLS_CA/,
    );
    expect(() => readTlsFiles({ ...ours, tlsCa: join(__dirname, "..", "LICENSE") })).toThrow(
      /must name a PEM file/,
    );
  });
});
