import { Frame } from "../../services/rank/ports/frames";
import { PeerTransport } from "../../services/rank/transports/grpc/peer-transport";

export const frameOf = (kind, fields) => Object.assign(new Frame(kind), fields);

/** Listens on a transport. `frames` gets each frame once it is whole, with a copy of its bytes. */
export function collect(transport) {
  const frames = [];
  let wake = () => undefined;
  let onLost;
  const lost = new Promise((resolve) => (onLost = resolve));
  transport.listen({
    onFrame(peer, frame) {
      const pieces = frame.bytes && [Buffer.from(frame.bytes)];
      const end = (isIntact) => {
        const bytes = isIntact ? pieces && Buffer.concat(pieces) : undefined;
        wake(frames.push({ ...frame, peer, isPartial: false, bytes }));
      };
      if (!frame.isPartial) return void end(true);
      let room;
      return {
        room: (mostBytes) => (room = Buffer.alloc(Math.min(mostBytes, 100_000))),
        filled: (length) => pieces.push(room.subarray(0, length)),
        write: (bytes) => pieces.push(Buffer.from(bytes)),
        end,
      };
    },
    onPeerLost: (_peer, error) => onLost(error.message),
  });
  const received = async (count) => {
    while (frames.length < count) await new Promise((resolve) => (wake = resolve));
    return frames;
  };
  return { frames, received, lost };
}

/** A gRPC transport on loopback for each access. `alter` changes the roster that a rank is told. */
export async function startPeers(accesses, { isOneNode = false, alter = (roster) => roster } = {}) {
  const transports = await Promise.all(accesses.map((access) => PeerTransport.start("127.0.0.1:0", access)));
  const members = transports.map(({ port, socketPath }, rank) => ({
    // Ranks of one node are given no port that works, which shows that they take the Unix socket.
    address: `127.0.0.1:${isOneNode ? 1 : port}`,
    host: "here",
    node: isOneNode ? "node" : `node ${rank}`,
    process: `process ${rank}`,
    socketPath,
  }));
  for (const [rank, transport] of transports.entries()) {
    const roster = alter({ job: "job", generation: "one", rank, members, windowAddresses: [] });
    transport.wire({ roster, onTraffic: () => undefined });
  }
  return transports;
}
