// Two network namespaces with a link of 1 Gbit/s between them. It needs root and iproute2.
import { type ChildProcess, execFile, spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";
import { cleanEnvironment, output, rankwire, scratchFolder } from "./programs.js";

export const LINK_BYTES_PER_SECOND = 1e9 / 8;
export const ADDRESSES = ["10.231.0.1", "10.231.0.2"] as const;

export class TwoHosts {
  readonly #names = [0, 1].map((host) => `rankwire-bench-${process.pid}-${host}`);
  readonly #daemons: ChildProcess[] = [];
  readonly #environment = {
    ...cleanEnvironment,
    RANKWIRE_TOKEN: randomUUID(),
    RANKWIRE_COORDINATOR: `${ADDRESSES[0]}:7400`,
    RANKWIRE_SIZE: "2",
  };

  /** With a delay, frames pass through VDE's wirefilter, since netem is missing from many kernels. */
  async start(delayMs: number): Promise<void> {
    for (const name of this.#names) output(["ip", "netns", "add", name]);
    if (delayMs === 0) this.#on(0, "ip link add link0 type veth peer name link1");
    else {
      const hub = join(scratchFolder, "hub");
      for (const tap of ["link0", "link1"]) this.#on(0, `ip tuntap add ${tap} mode tap`);
      await this.#daemon("vde_switch", "--hub", "--tap", "link0", "--sock", hub);
      await this.#daemon("wirefilter", "-v", `${hub}:tap://link1`, "-d", String(delayMs));
    }
    this.#on(0, `ip link set link1 netns ${this.#names[1]!}`);
    ADDRESSES.forEach((address, host) => {
      this.#on(host, `ip address add ${address}/24 dev link${host}`);
      for (const device of ["lo", `link${host}`]) this.#on(host, `ip link set ${device} up`);
      this.#on(host, `tc qdisc add dev link${host} root tbf rate 1gbit burst 256kb latency 50ms`);
    });
    await this.#daemon(...rankwire("coordinator", "--listen", this.#environment.RANKWIRE_COORDINATOR));
  }

  /** Runs a program as one rank on each host, and gives rank 0's output. */
  async run(...program: string[]): Promise<string> {
    const ranks = this.#names.map((name, rank) => {
      // Ranks of one node would pass by the link, on a Unix socket.
      const env = { ...this.#environment, RANKWIRE_RANK: String(rank), RANKWIRE_NODE: name };
      return promisify(execFile)("ip", ["netns", "exec", name, ...rankwire("rank", ...program)], { env });
    });
    return (await Promise.all(ranks))[0]!.stdout;
  }

  stop(): void {
    for (const daemon of this.#daemons) daemon.kill();
    for (const name of this.#names) output(["ip", "netns", "delete", name]);
  }

  #on(host: number, command: string): void {
    output(["ip", "netns", "exec", this.#names[host]!, ...command.split(" ")]);
  }

  /** VDE's programs end when their standard input does, so it is a pipe that stays open. */
  async #daemon(...command: string[]): Promise<void> {
    const args = ["netns", "exec", this.#names[0]!, ...command];
    this.#daemons.push(spawn("ip", args, { env: this.#environment, stdio: ["pipe", "ignore", "ignore"] }));
    await sleep(500);
  }
}
