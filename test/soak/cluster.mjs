// One soak run's processes: each service and each rank on its own, with no launcher to clean up after them.
import { spawn } from "node:child_process";
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { connect } from "node:net";
import { tmpdir } from "node:os";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { Proxy } from "./proxy.mjs";

const CLI = fileURLToPath(new URL("../../dist/cli/main.js", import.meta.url));
const PROGRAM = fileURLToPath(new URL("program.mjs", import.meta.url));

// A rank advertises only a host, so its proxy has the same port on another loopback address.
const BEHIND = "127.0.0.2";
const BEFORE = "127.0.0.3";

/** Linux answers on all of 127.0.0.0/8, and macOS only on the addresses that it has been given. */
export async function missingAddresses() {
  const missing = [];
  for (const host of [BEHIND, BEFORE]) {
    await Proxy.start(host).then(
      (proxy) => proxy.close(),
      () => missing.push(host),
    );
  }
  return missing;
}

class Member {
  stdout = "";
  stderr = "";
  /** The exit code or the signal. */
  ending;

  constructor(command, args, environment) {
    this.child = spawn(command, args, {
      env: { ...process.env, ...environment },
      stdio: ["ignore", "pipe", "pipe"],
    });
    this.child.stdout.on("data", (text) => (this.stdout += text));
    this.child.stderr.on("data", (text) => (this.stderr += text));
    this.ended = once(this.child, "close").then(([code, signal]) => (this.ending = code ?? signal));
  }

  /** Undefined if it ends first. */
  async printed(pattern) {
    while (!pattern.test(this.stdout) && this.ending === undefined)
      await Promise.race([once(this.child.stdout, "data"), this.ended]);
    return pattern.exec(this.stdout) ?? undefined;
  }
}

async function accepts(address) {
  const socket = connect(address);
  const isOpen = await once(socket, "connect").then(Boolean, () => false);
  socket.destroy();
  return isOpen;
}

export class Cluster {
  members = [];
  proxies = [];
  ranks = [];
  #coordinatorFlags;

  #killAll = () => this.members.forEach(({ child }) => child.kill("SIGKILL"));

  constructor(leaseSeconds) {
    process.on("exit", this.#killAll);
    this.environment = {
      RANKWIRE_TOKEN: randomBytes(16).toString("hex"),
      RANKWIRE_EAGER_BYTES: "64KiB",
      RANKWIRE_BUFFERED_BYTES: "64KiB",
      RANKWIRE_LEASE_SECONDS: leaseSeconds,
      RANKWIRE_REDIS_TIMEOUT_SECONDS: leaseSeconds,
      RANKWIRE_JOIN_TIMEOUT_SECONDS: 4 * leaseSeconds,
    };
  }

  async start(plan) {
    if (plan.usesRedis) await this.#startRedis();
    const shardProxy = await this.#proxy();
    this.#coordinatorFlags = ["--window", shardProxy.address];
    [this.shard, this.coordinator] = await Promise.all([
      this.#service("window", [], [shardProxy]),
      this.#service("coordinator", this.#coordinatorFlags, []),
    ]);
    for (let rank = 0; rank < plan.size; rank++) await this.startRank(rank, plan);
  }

  /** With `isSupervised`, it is what a pod runs. */
  async startRank(rank, { size, isTolerant, isSupervised }) {
    const [control, peers] = [await this.#proxy(this.coordinator.address), await this.#proxy()];
    peers.target = { host: BEHIND, port: peers.port };
    this.coordinator.proxies.push(control);
    const member = this.#spawn(
      process.execPath,
      isSupervised ? [CLI, "rank", "--restarts=1", PROGRAM] : [PROGRAM],
      {
        RANKWIRE_COORDINATOR: control.address,
        RANKWIRE_LISTEN: `${BEHIND}:${peers.port}`,
        RANKWIRE_ADVERTISE: BEFORE,
        RANKWIRE_RANK: rank,
        RANKWIRE_SIZE: size,
        RANKWIRE_RUN_ID: "soak",
        RANKWIRE_FAULT_TOLERANT: isTolerant ? "1" : "",
        // Otherwise ranks of one host would pass their proxies by.
        ...(isSupervised && { RANKWIRE_HOST_NAME: `pod-${this.members.length}` }),
      },
    );
    this.ranks.push(Object.assign(member, { control, peers, proxies: [control, peers] }));
  }

  /** The ranks' proxies lead to the new one, as a Service would. */
  async replaceCoordinator() {
    this.coordinator = await this.#service("coordinator", this.#coordinatorFlags, this.coordinator.proxies);
  }

  async destroy() {
    process.off("exit", this.#killAll);
    this.#killAll();
    for (const proxy of this.proxies) proxy.close();
    await Promise.all(this.members.map(({ ended }) => ended));
  }

  async #startRedis() {
    // The proxy only holds the port.
    const address = { host: BEHIND, port: (await this.#proxy()).port };
    const flags = [
      "--bind",
      BEHIND,
      "--port",
      address.port,
      "--save",
      "",
      "--protected-mode",
      "no",
      "--dir",
      tmpdir(),
    ];
    this.redis = this.#spawn("redis-server", flags);
    while (this.redis.ending === undefined && !(await accepts(address)))
      await Promise.race([sleep(10), this.redis.ended]);
    this.environment.RANKWIRE_REDIS = `redis://${BEHIND}:${address.port}`;
  }

  async #service(name, flags, proxies) {
    const member = this.#spawn(process.execPath, [CLI, name, "--listen", "127.0.0.1:0", ...flags]);
    const listening = await member.printed(/127\.0\.0\.1:(\d+)/);
    if (!listening) throw new Error(`the ${name} service did not start: ${member.stderr}`);
    const address = { host: "127.0.0.1", port: Number(listening[1]) };
    for (const proxy of proxies) proxy.target = address;
    return Object.assign(member, { address, proxies });
  }

  #spawn(command, args, environment) {
    const member = new Member(command, args, { ...this.environment, ...environment });
    this.members.push(member);
    return member;
  }

  async #proxy(target) {
    const proxy = await Proxy.start(BEFORE, target);
    this.proxies.push(proxy);
    return proxy;
  }
}
