import type { IncomingHttpHeaders } from "node:http2";
import { MpiError } from "../../../../lib/errors";
import type { Access } from "../../../../lib/grpc/access";
import { listen, type Listener } from "../../../../lib/grpc/listener";
import type { SplicedCallListener } from "../../../../lib/grpc/splice/call";
import { openCall } from "../../../../lib/grpc/splice/client";
import { type IncomingCall, SplicedServer } from "../../../../lib/grpc/splice/server";
import { Code, type GrpcStatus } from "../../../../lib/grpc/splice/status";
import { MAX_RANKS } from "../../../../lib/protocol";
import type { Roster } from "../../ports/control";
import type { Frame } from "../../ports/frames";
import type { Departure, FrameReceiver, Transport } from "../../ports/transport";
import { FrameReader } from "../codec/frame-reader";
import { FrameWriter } from "../codec/frame-writer";
import { PeerLink, RestOfFrame } from "./link";

const LINK_PATH = "/rankwire.internal.v1.PeerService/Link";
/** The caller may be a newcomer, of whom the coordinator is about to tell. */
const NOT_YET_KNOWN = "not yet known";

interface PeerWiring {
  readonly roster: Roster;
  /** Told of each frame that comes. */
  readonly onTraffic: () => void;
}

/** The metadata of a call. peer.proto describes it. */
function greeting(
  { job, generation, members }: Roster,
  caller: number,
  callee: number,
): Record<string, string> {
  return {
    "rankwire-job": encodeURIComponent(Buffer.from(job).toString()),
    "rankwire-generation": generation,
    "rankwire-caller": String(caller),
    "rankwire-callee": String(callee),
    "rankwire-process": encodeURIComponent(members[caller]?.process ?? ""),
  };
}

/** Frames over gRPC: one bidirectional call for each pair of ranks, opened by the first that has something to send. */
export class PeerTransport implements Transport {
  readonly #access: Access;
  readonly #writer = new FrameWriter();
  readonly #reader = new FrameReader();
  readonly #links = new Map<number, PeerLink>();
  /** A peer may have its roster, and call, before this rank has that roster too. */
  readonly #earlyCalls: IncomingCall[] = [];
  readonly #server: SplicedServer;
  #listener!: Listener;
  #wiring!: PeerWiring;
  #receiver: FrameReceiver | undefined;
  #isClosed = false;

  private constructor(access: Access) {
    this.#access = access;
    this.#server = new SplicedServer({ path: LINK_PATH, answer: (call) => this.#answer(call) }, access);
  }

  /** Listens first, because a rank gives its address when it joins. */
  static async start(address: string, access: Access, socketFolder?: string): Promise<PeerTransport> {
    const transport = new PeerTransport(access);
    const options = { isLocalToo: true, isForPeers: true, socketFolder };
    transport.#listener = await listen(address, access, (socket) => transport.#server.adopt(socket), options);
    return transport;
  }

  get port(): number {
    return this.#listener.port;
  }

  get socketPath(): string | undefined {
    return this.#listener.socketPath;
  }

  wire(wiring: PeerWiring): void {
    this.#wiring = wiring;
  }

  listen(receiver: FrameReceiver): void {
    this.#receiver = receiver;
    this.onGrowth();
  }

  onGrowth(): void {
    for (const call of this.#earlyCalls.splice(0)) this.#answer(call);
  }

  send(peer: number, frame: Frame, departure?: Departure): void {
    if (!this.#isClosed) (this.#links.get(peer) ?? this.#dial(peer)).send(frame, departure);
  }

  recall(peer: number, frame: Frame): void {
    this.#links.get(peer)?.recall(frame);
  }

  forgetRoom(peer: number): void {
    this.#links.get(peer)?.forgetRoom();
  }

  close(): void {
    this.#isClosed = true;
    for (const link of this.#links.values()) link.close();
    this.#server.close();
    this.#listener.close();
  }

  #dial(peer: number): PeerLink {
    const { roster } = this.#wiring;
    const { address, node, host, socketPath } = roster.members[peer]!;
    const own = roster.members[roster.rank]!;
    const target = {
      address,
      socketPath: node === own.node && host === own.host ? socketPath : undefined,
      path: LINK_PATH,
      metadata: greeting(roster, roster.rank, peer),
    };
    const link = new PeerLink(this.#writer);
    this.#links.set(peer, link);
    link.dialled = openCall(target, this.#access, {
      ...this.#listenerFor(peer),
      onAccepted: () => link.standOn(link.dialled!),
      // The peer's own call is on its way then.
      onEnd: (status) => status.code === Code.AlreadyExists || this.#lose(peer, status),
    });
    return link;
  }

  #answer(incoming: IncomingCall): void {
    if (this.#receiver === undefined) return void this.#earlyCalls.push(incoming);
    const { metadata, call } = incoming;
    if (call.hasEnded) return;
    const peer = Number(metadata["rankwire-caller"]);
    const link = this.#links.get(peer) ?? new PeerLink(this.#writer);
    const details = this.#objection(metadata, peer, link);
    if (details === NOT_YET_KNOWN) return void this.#earlyCalls.push(incoming);
    if (details !== undefined) return call.end({ code: Code.FailedPrecondition, details });
    if (link.stands || (link.dialled && this.#wiring.roster.rank < peer))
      return call.end({
        code: Code.AlreadyExists,
        details: `rank ${peer} has a call with this rank already`,
      });
    this.#links.set(peer, link);
    link.standOn(call);
    incoming.accept(this.#listenerFor(peer));
  }

  #objection(metadata: IncomingHttpHeaders, peer: number, link: PeerLink): string | undefined {
    const { roster } = this.#wiring;
    const expected = greeting(roster, peer, roster.rank);
    const differs = (name: string): boolean => metadata[name] !== expected[name];
    if (differs("rankwire-job") || differs("rankwire-generation"))
      return "that address belongs to another job, or another run of it";
    if (differs("rankwire-callee")) return `that address belongs to rank ${roster.rank}`;
    if (peer >= roster.members.length && peer < MAX_RANKS) return NOT_YET_KNOWN;
    if (peer === roster.rank || roster.members[peer] === undefined || differs("rankwire-process"))
      return `rank ${peer} is no peer of this rank`;
    return link.isLost ? `rank ${roster.rank} has lost rank ${peer}` : undefined;
  }

  /** It always reads on, as a wanted message may stand behind an unwanted one. */
  #listenerFor(peer: number): SplicedCallListener {
    const reader = this.#reader;
    const receiver = this.#receiver!;
    const { onTraffic } = this.#wiring;
    return {
      onMessage(bytes, start, end, missingBytes) {
        const frame = reader.read(bytes, start, end, missingBytes);
        const { isPartial } = frame;
        const landing = receiver.onFrame(peer, frame);
        onTraffic();
        if (!isPartial) return undefined;
        const rest = new RestOfFrame(landing, reader.missingPayloadBytes, missingBytes, [...reader.tail]);
        if (missingBytes === 0) rest.write(new Uint8Array(0));
        return rest;
      },
      onEnd: (status) => this.#lose(peer, status),
    };
  }

  #lose(peer: number, { details }: GrpcStatus): void {
    const link = this.#links.get(peer)!;
    if (link.isLost) return;
    link.close();
    const { rank, members } = this.#wiring.roster;
    const { address, host } = members[peer]!;
    const detail = `rank ${rank} lost rank ${peer} on ${host}, at ${address}: ${details || "it ended the call"}`;
    this.#receiver!.onPeerLost(peer, new MpiError("MPI_ERR_PROC_FAILED", detail));
  }
}
