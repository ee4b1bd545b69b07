import type { Platform } from "../platform/platform";
import type { Agenda } from "./agenda";
import { FairLinks, NodeLink } from "./links";

interface Port {
  readonly up: NodeLink;
  readonly down: NodeLink;
}

/** Where a rank or a window shard is plugged in. */
export interface Socket {
  readonly node: number;
  /** Shared with the other ranks of its node. */
  readonly network: Port;
  /** Its own, for messages that stay on the node. */
  readonly local: Port;
}

function port(bytesPerSecond: number): Port {
  return { up: new NodeLink(bytesPerSecond), down: new NodeLink(bytesPerSecond) };
}

/** Nodes around a switch that never blocks, each with one link up and one down. */
export class Fabric {
  /** What has been sent so far. */
  readonly traffic = { messages: 0, bytes: 0 };
  readonly #agenda: Agenda;
  readonly #platform: Platform;
  readonly #links: FairLinks;
  readonly #networkPorts = new Map<number, Port>();

  constructor(agenda: Agenda, platform: Platform) {
    this.#agenda = agenda;
    this.#platform = platform;
    this.#links = new FairLinks(agenda);
  }

  plugIn(node: number): Socket {
    const network = this.#networkPorts.get(node) ?? port(this.#platform.bandwidth);
    this.#networkPorts.set(node, network);
    return { node, network, local: port(this.#platform.localBandwidth) };
  }

  latency(from: Socket, to: Socket): number {
    return from.node === to.node ? this.#platform.localLatency : this.#platform.latency;
  }

  /** A message that starts now: one latency, and then its bytes. */
  carry(from: Socket, to: Socket, bytes: number, arrived: () => void): void {
    this.#agenda.at(this.#agenda.now + this.latency(from, to), 0, () => this.pour(from, to, bytes, arrived));
  }

  /** A message whose latency is behind it. */
  pour(from: Socket, to: Socket, bytes: number, arrived: () => void): void {
    this.traffic.messages++;
    this.traffic.bytes += bytes;
    if (from.node === to.node) this.#links.transfer(from.local.up, to.local.down, bytes, arrived);
    else this.#links.transfer(from.network.up, to.network.down, bytes, arrived);
  }
}
