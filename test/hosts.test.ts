// Jobs across network namespaces, each a host with an address of its own. They hang on a bridge in one more
// namespace, so nothing reaches this machine's network.
import { execFileSync } from "node:child_process";
import { randomBytes } from "node:crypto";
import { appendFileSync, existsSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { slowTest } from "./support/depth";
import { CLI, eventually, program, scratchFolder, startProcess } from "./support/launch";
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
  const start = (host, command, env = {}) => {
    const inside = ["netns", "exec", namespaceOf(host), "unshare", "--uts", "sh", "-c", enter, host];
    const options = {
      cwd: folder,
      env: { NAMES: host === "head" ? "hosts-of-head" : "hosts", HOME: folder, ...env },
    };
    return startProcess("ip", [...inside, ...command], options);
  };
  const on = (host, args, env = {}) =>
    start(host, [process.execPath, CLI, ...args.split(" ")], { RANKWIRE_TOKEN: "secret", ...env });
  const addName = (host) => appendFileSync(join(folder, "hosts"), `${ADDRESSES[host]} ${host}\n`);
  return { folder, start, on, addName };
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

  slowTest("a job runs though its coordinator starts last, under a name that did not resolve", async () => {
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

  slowTest(
    "rank 0 hosts the services behind a token, and a rank with a compile error ends the job",
    async () => {
      const { folder, start, on, addName } = site({ "broken.ts": "const = 1;" });
      addName("head");
      const rank = (host, rank, file) =>
        start(host, [
          process.execPath,
          CLI,
          ...`rank --first-host head:7700 --size 4 --rank ${rank} --ranks-per-process 2 ${file}`.split(" "),
        ]);
      const first = rank("head", 0, "program.ts");
      const status = () => on("left", "status --coordinator head:7700").finished;
      await eventually(async () => /token/.test((await status()).stderr));
      expect(statSync(join(folder, ".rankwire/token")).mode & 0o777).toBe(0o600);
      const failure = { code: 1, stderr: expect.stringMatching(/rank [23] failed.*broken\.ts:1/s) };
      expect(await Promise.all([first.finished, rank("left", 2, "broken.ts").finished])).toMatchObject([
        failure,
        { stderr: expect.stringContaining("broken.ts:1") },
      ]);
    },
  );

  describeWith(
    "Open MPI",
    ["mpirun", "--version"],
    "apt-get install openmpi-bin",
  )("under mpirun", () => {
    slowTest("a job is one line and one flag", async () => {
      const enter = 'hostname $0 && mount --bind hosts /etc/hosts && exec sh -c "$1"';
      const { folder, start, addName } = site();
      const agent = `#!/bin/sh\nshift\nexec ip netns exec ${namespaceOf("left")} unshare --uts sh -c '${enter}' left "$*"`;
      writeFileSync(join(folder, "agent"), agent, { mode: 0o700 });
      addName("head");
      const flags = `--allow-run-as-root --mca plm_rsh_agent ${folder}/agent --mca oob_tcp_if_include eth0 --host head,${ADDRESSES.left}`;
      const rank = [process.execPath, CLI, "rank", "--first-host", "head", "program.ts"];
      const finished = await start("head", ["mpirun", ...flags.split(" "), ...rank], { NO_COLOR: "1" })
        .finished;
      expect(finished).toMatchObject({ code: 0, lines: ["0 3 2", "1 3 1"] });
    });
  });

  describeWith(
    "Slurm",
    ["slurmctld", "-V"],
    "apt-get install slurm-wlm",
  )("under Slurm", () => {
    slowTest("a job is one line, and outlives its rank 0 if it is fault-tolerant", async () => {
      const { folder, start, addName } = site({
        "survive.ts": program(`await world.agree(true);
          if (world.rank === 0) process.kill(process.pid, "SIGKILL");
          await world.barrier().catch(() => world.revoke());
          console.log((await world.shrink()).size);`),
      });
      addName("head");
      const config = `ClusterName=test
        SlurmctldHost=right(${ADDRESSES.right})
        AuthInfo=socket=${folder}/munge
        StateSaveLocation=${folder}/state
        SlurmctldPidFile=${folder}/slurmctld.pid
        SlurmdPidFile=${folder}/%n.pid
        SlurmdSpoolDir=${folder}/spool-%n
        SlurmdParameters=config_overrides
        ProctrackType=proctrack/linuxproc
        MpiDefault=none
        NodeName=head NodeAddr=${ADDRESSES.head} CPUs=2
        NodeName=left NodeAddr=${ADDRESSES.left} CPUs=2
        PartitionName=all Nodes=ALL Default=YES`;
      writeFileSync(join(folder, "slurm.conf"), config);
      // A namespace has no cgroups to detect, and nothing here uses them.
      writeFileSync(join(folder, "cgroup.conf"), "CgroupPlugin=cgroup/v1");
      writeFileSync(join(folder, "key"), randomBytes(128), { mode: 0o600 });
      const slurm = (host, words, ...more) =>
        start(host, [...words.split(" "), ...more], { SLURM_CONF: join(folder, "slurm.conf") });
      slurm(
        "right",
        `munged --foreground --force --key-file key --socket ${folder}/munge --pid-file pid --seed-file seed`,
      );
      await eventually(() => existsSync(join(folder, "munge")));
      slurm("right", "slurmctld -D");
      for (const host of ["head", "left"]) slurm(host, "slurmd -D");
      await eventually(
        async () => (await slurm("right", "sinfo -h -o %D,%T").finished).stdout === "2,idle\n",
      );

      const srun = (tasks, ...args) =>
        slurm("right", `srun -N 2 -n ${tasks}`, process.execPath, CLI, "rank", ...args).finished;
      expect(await srun(2, "program.ts")).toMatchObject({ code: 0, lines: ["0 3 2", "1 3 1"] });
      expect((await srun(4, "--fault-tolerant", "survive.ts")).lines).toEqual(["3", "3", "3"]);
    });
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
