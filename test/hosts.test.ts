// Jobs across network namespaces, each a host with an address of its own. They hang on a bridge in one more
// namespace, so nothing reaches this machine's network.
import { execFileSync } from "node:child_process";
import { appendFileSync } from "node:fs";
import { join } from "node:path";
import { slowTest } from "./support/depth";
import { CLI, program, scratchFolder, startProcess } from "./support/launch";
import { describeWith } from "./support/programs";

const describeHosts = describeWith(
  "network namespaces",
  ["unshare", "--net", "--mount", "--uts", "ip", "link", "add", "probe", "type", "bridge"],
  "run as root on Linux, with iproute2",
);

const ADDRESSES = { head: "10.77.0.1", left: "10.77.0.2", right: "10.77.0.3" };
const namespaceOf = (host) => `rankwire-${process.pid}-${host}`;
const ip = (...lines) => lines.forEach((line) => execFileSync("ip", line.split(" ")));

const RING = program(`const window = await world.createWindow(new Int32Array(1));
  await window.fence();
  await window.put(Int32Array.of(world.rank + 1), { target: 1 - world.rank });
  await window.fence();
  console.log(world.rank, await world.allreduce(world.rank + 1, "sum"), window.local[0]);
  await window.free();`);

/** Hosts that share name files. As on Debian, a host's own name resolves to 127.0.1.1. */
function site(files = {}) {
  const folder = scratchFolder({
    hosts: "127.0.0.1 localhost\n127.0.1.1 left right\n",
    "hosts-of-head": "127.0.0.1 localhost\n127.0.1.1 head\n",
    "resolv.conf": "nameserver 127.0.0.1\n",
    "program.ts": RING,
    ...files,
  });
  const enter = `hostname $0 && mount --bind $NAMES /etc/hosts && mount --bind resolv.conf /etc/resolv.conf && exec "$@"`;
  const on = (host, args, env = {}) => {
    const inside = ["netns", "exec", namespaceOf(host), "unshare", "--uts", "sh", "-c", enter, host];
    const options = {
      cwd: folder,
      env: { NAMES: host === "head" ? "hosts-of-head" : "hosts", RANKWIRE_TOKEN: "secret", ...env },
    };
    return startProcess("ip", [...inside, process.execPath, CLI, ...args.split(" ")], options);
  };
  return { on, addName: (host) => appendFileSync(join(folder, "hosts"), `${ADDRESSES[host]} ${host}\n`) };
}

describeHosts("on several hosts", () => {
  const hosts = Object.keys(ADDRESSES);
  const wire = namespaceOf("switch");

  beforeAll(() => {
    ip(`netns add ${wire}`, `-n ${wire} link add name lan up type bridge`);
    for (const host of hosts) {
      const own = namespaceOf(host);
      ip(
        `netns add ${own}`,
        `-n ${own} link set lo up`,
        // The same on every host, and listed before the real interface.
        `-n ${own} link add name docker0 up type veth peer name container`,
        `-n ${own} link set container up`,
        `-n ${own} address add 172.17.0.1/16 dev docker0`,
        `-n ${own} link add name eth0 up type veth peer name ${host} netns ${wire}`,
        `-n ${own} address add ${ADDRESSES[host]}/24 dev eth0`,
        `-n ${wire} link set dev ${host} master lan up`,
      );
    }
  });

  afterAll(() => ip(...[...hosts, "switch"].map((host) => `netns delete ${namespaceOf(host)}`)));

  test("a job runs though its coordinator starts last, under a name that did not resolve", async () => {
    const { on, addName } = site({ "program.ts": `console.error("loaded");\n${RING}` });
    const rank = "rank --coordinator head:7400 program.ts";
    const ranks = [
      on("left", rank, { SLURM_PROCID: "1", SLURM_NTASKS: "2" }),
      on("right", rank, { JOB_COMPLETION_INDEX: "0", RANKWIRE_SIZE: "2" }),
    ];
    await Promise.all(ranks.map(({ waitFor }) => waitFor(/loaded/)));
    await on("head", "window --listen 0.0.0.0:7401").waitFor(/listening/);
    await on("head", "coordinator --listen 0.0.0.0:7400 --window head:7401").waitFor(/listening/);
    addName("head");
    expect(await Promise.all(ranks.map(({ finished }) => finished))).toMatchObject([
      { code: 0, stdout: "1 3 1\n" },
      { code: 0, stdout: "0 3 2\n" },
    ]);
  });

  describe("with a coordinator", () => {
    const { on, addName } = site({
      "barrier.ts": program("await world.barrier();"),
      "early.ts": `throw new Error("no input");`,
    });
    const rank = (host, job, flags, file = "barrier.ts") =>
      on(host, `rank --coordinator ${ADDRESSES.head}:7500 --job ${job} ${flags} ${file}`).finished;
    beforeAll(() => on("head", "coordinator --listen 0.0.0.0:7500").waitFor(/listening/));

    test("peers reach a rank on the coordinator's host, where its name resolves to 127.0.1.1", async () => {
      addName("head");
      const command = "rank --coordinator head:7500 --job shared --size 2 barrier.ts";
      const both = await Promise.all(["head", "left"].map((host) => on(host, command).finished));
      expect(both).toMatchObject(Array(2).fill({ code: 0, stderr: "" }));
    });

    slowTest("a join timeout lists who is missing", async () => {
      const { code, stderr } = await rank("left", "short", "--size 3 --rank 1 --join-timeout-seconds 3");
      expect(stderr).toMatch(/1 of 3 ranks joined; missing: .*0.*2/);
      expect(code).toBe(1);
    });

    test("a rank that throws before it joins stops the others, with its cause", async () => {
      const both = await Promise.all([
        rank("left", "early", "--size 2 --rank 0"),
        rank("right", "early", "--size 2 --rank 1", "early.ts"),
      ]);
      expect(both).toMatchObject([
        { code: 1, stderr: expect.stringContaining("rank 1 failed: no input") },
        { code: 1, stderr: expect.stringMatching(/no input\n.*early\.ts:1/) },
      ]);
    });

    test("an address that peers cannot reach is shown in the error", async () => {
      const both = await Promise.all([
        rank("left", "unreachable", "--size 2 --rank 0"),
        rank("right", "unreachable", "--size 2 --rank 1 --listen 0.0.0.0:7601 --advertise 172.17.0.1"),
      ]);
      const failure = { code: 1, stderr: expect.stringContaining("rank 1 on right, at 172.17.0.1:7601") };
      expect(both).toMatchObject([failure, failure]);
    });

    test("a connection that reaches the wrong process is refused by the handshake", async () => {
      // Rank 1 gives an address at which, on rank 0's host, rank 0 itself listens.
      const both = await Promise.all([
        rank("left", "wrong", "--size 2 --rank 0 --listen 0.0.0.0:7602"),
        rank("right", "wrong", "--size 2 --rank 1 --listen 0.0.0.0:7602 --advertise 172.17.0.1"),
      ]);
      const stderr = expect.stringContaining("172.17.0.1:7602: that address belongs to rank 0");
      expect(both).toMatchObject([
        { code: 1, stderr },
        { code: 1, stderr },
      ]);
    });
  });
});
