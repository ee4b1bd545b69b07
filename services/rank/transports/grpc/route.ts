import { createSocket } from "node:dgram";
import { lookup } from "node:dns/promises";
import { once } from "node:events";
import type { Address } from "../../../../lib/address";

/**
 * This host's address on the way to `target`. The host's name may resolve to loopback, and its first interface
 * may be a bridge that every host has, but the route that reaches the coordinator is one that peers share.
 */
export async function localAddressTowards(target: Address): Promise<string> {
  if (target.host === "127.0.0.1") return target.host;
  const found = await lookup(target.host, { all: true });
  const { address, family } = found.find((candidate) => candidate.family === 4) ?? found[0]!;
  // Connecting a UDP socket picks a route, and sends nothing.
  const socket = createSocket(family === 6 ? "udp6" : "udp4");
  try {
    socket.connect(target.port, address);
    await once(socket, "connect");
    return socket.address().address;
  } finally {
    socket.close();
  }
}
