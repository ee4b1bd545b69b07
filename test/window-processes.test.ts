// Windows between real processes.
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { readSettings } from "../lib/settings";
import { grpcWindowDialer } from "../services/rank/transports/window/grpc";
import { slowTest } from "./support/depth";
import { program, ROOT, runJob, scratchFolder, startJob, startRankwire } from "./support/launch";
import { describeWith } from "./support/programs";
import { describeWithRedis, startRedis } from "./support/redis";
import { failureOf } from "./support/windows";
import { runWorld } from "./support/world";

const example = (name) => readFileSync(join(ROOT, "examples", name), "utf8");

test("passive-target operations finish while their target computes without yielding", async () => {
  const source = program(`
    const { existsSync, writeFileSync } = await import("node:fs");
    const win = await world.createWindow(Int32Array.of(40));
    await world.barrier();
    if (world.rank === 1) {
      writeFileSync("computing", "");
      while (!existsSync("done"));
    } else {
      while (!existsSync("computing")) await new Promise((resolve) => setTimeout(resolve, 5));
      await win.withLock(1, () => win.fetchAndOp(2, "sum", { target: 1 }));
      writeFileSync("done", "");
    }
    await win.fence();
    console.log(win.local[0]);
    await win.free();`);
  expect(await runJob(2, source)).toMatchObject({ code: 0, stderr: "", lines: ["40", "42"] });
});

test("with noLocks, a get finishes while its target computes straight after the opening fence", async () => {
  const source = program(`
    const { existsSync, writeFileSync } = await import("node:fs");
    for (const length of [1, 5e6]) {
      await using win = await world.createWindow(new Int32Array(length), { noLocks: true });
      win.local.fill(7);
      while (world.rank === 0 && !existsSync("computing " + length)) await new Promise((resolve) => setTimeout(resolve, 5));
      await win.fence({ noPrecede: true });
      if (world.rank === 1) {
        for (writeFileSync("computing " + length, ""); !existsSync("done " + length); );
      } else {
        console.log(...(await win.get({ target: 1, offset: length - 1 })));
        writeFileSync("done " + length, "");
      }
      await win.fence({ noSucceed: true });
    }`);
  expect(await runJob(2, source)).toMatchObject({ code: 0, stderr: "", lines: ["7", "7"] });
});

slowTest("heat, killed after a checkpoint, resumes and ends as a run that was never stopped", async () => {
  const options = { cwd: scratchFolder(), args: ["--size=20", "--steps=600", "--checkpoint=saved"] };
  const checksumOf = ({ stdout }) => /checksum is (\w+)/.exec(stdout)[1];
  const first = startJob(2, example("heat.ts"), options);
  await first.waitFor(/step 60 of/);
  first.child.kill("SIGINT");
  await first.finished;
  const resumed = await runJob(2, example("heat.ts"), options);
  expect(resumed).toMatchObject({
    code: 0,
    stderr: "",
    stdout: expect.stringMatching(/resuming after step \d+0\n/),
  });
  const straight = await runJob(1, example("heat.ts"), { args: options.args.slice(0, 2) });
  expect(checksumOf(resumed)).toBe(checksumOf(straight));
});

slowTest("every rank gets a clear error when a `rankwire window` shard is killed", async () => {
  const shard = startRankwire(["window", "--listen", "127.0.0.1:0", "--window-memory-bytes", "1KiB"]);
  const [[, address]] = await shard.waitFor(/listening on (\S+)\n/);
  const shards = { addresses: [address], dialerFor: () => grpcWindowDialer(readSettings({})) };
  await runWorld({ size: 2, shards }, async (world) => {
    expect(await failureOf(world.allocateWindow(Int8Array, 2000))).toMatch("of at most 1 KiB");
    const win = await world.allocateWindow(Int8Array, 1);
    await world.barrier();
    if (world.rank === 0) shard.child.kill("SIGKILL");
    if (world.rank === 0) await shard.finished;
    expect(await failureOf(win.fence())).toMatch(
      `MPI_ERR_PROC_FAILED: the window shard at ${address} is lost`,
    );
    expect(await failureOf(world.allocateWindow(Int8Array, 1))).toMatch("MPI_ERR_PROC_FAILED");
  });
});

const describeWithOpenssl = describeWith("openssl", ["openssl", "version"], "apt-get install openssl");

describeWithRedis("the work queue", () => {
  describeWithOpenssl("on two shards and a Redis with TLS and a password", () => {
    slowTest("hands out each task once, and finds the 78,498 primes below a million", async () => {
      const cwd = scratchFolder();
      const [cert, key] = [join(cwd, "cert.pem"), join(cwd, "key.pem")];
      const request =
        "req -x509 -newkey rsa:2048 -nodes -days 1 -subj /CN=test -addext subjectAltName=IP:127.0.0.1";
      execFileSync("openssl", [...request.split(" "), "-out", cert, "-keyout", key], { stdio: "ignore" });
      const redis = await startRedis((port) => [
        ...`--port 0 --tls-port ${port} --tls-auth-clients no --requirepass s3cret`.split(" "),
        ...["--tls-cert-file", cert, "--tls-key-file", key],
      ]);
      try {
        const env = { RANKWIRE_REDIS: `rediss://:s3cret@127.0.0.1:${redis.port}/2` };
        const options = { flags: ["--window-replicas", "2"], args: ["--below=1000000", "--tasks=50"] };
        const trusting = await runJob(3, example("work-queue.ts"), {
          ...options,
          env: { ...env, NODE_EXTRA_CA_CERTS: cert },
        });
        expect(trusting).toMatchObject({ code: 0, stderr: "" });
        const [, ...shares] = /^78498 primes below 1000000; tasks by rank: (\d+), (\d+), (\d+)\n$/.exec(
          trusting.stdout,
        );
        expect(shares.reduce((sum, share) => sum + Number(share), 0)).toBe(50);

        const doubting = await runJob(3, example("work-queue.ts"), { ...options, env });
        expect(doubting).toMatchObject({
          code: 1,
          stderr: expect.stringMatching(/^rankwire: Redis at rediss:/),
        });
        expect(doubting.stderr).not.toMatch("s3cret");
      } finally {
        await redis.stop();
      }
    });
  });
});
