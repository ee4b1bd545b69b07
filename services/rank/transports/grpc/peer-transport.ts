import { Client, type ServerWritableStream, type ServiceError, status } from "@grpc/grpc-js";
import { messageOf, MpiError } from "../../../../lib/errors";
import type { Access } from "../../../../lib/grpc/access";
import { callMetadata, dial } from "../../../../lib/grpc/dial";
import { readDirectly } from "../../../../lib/grpc/direct-reader";
import { DirectWriter } from "../../../../lib/grpc/direct-writer";
import { MessageBuffers } from "../../../../lib/grpc/message-buffers";
import { ReadGarbage } from "../../../../lib/grpc/read-garbage";
import { type RunningServer, startServer } from "../../../../lib/grpc/server";
import {
  type ListenRequest,
  PeerServiceService,
} from "../../../../proto/generated/rankwire/internal/v1/peer";
import type { Roster } from "../../ports/control";
import type { Frame } from "../../ports/frames";
import type { Departure, FrameReceiver, Transport } from "../../ports/transport";
import { FrameReader } from "../codec/frame-reader";
import { FrameWriter } from "../codec/frame-writer";
import { Outlet } from "./outlet";

type PeerCall = ServerWritableStream<ListenRequest, Buffer>;

const LISTEN = PeerServiceService.listen;
const unchanged = <T>(message: T): T => message;

export interface PeerWiring {
  readonly roster: Roster;
  /** Has the coordinator ask `peer` to dial this rank. */
  readonly requestDial: (peer: number) => void;
  /** Told of each gRPC message that comes. */
  readonly onTraffic: () => void;
}

/** Frames over gRPC: one long-lived stream for each direction of a pair, opened by the receiver on first use. */
export class PeerTransport implements Transport {
  readonly #access: Access;
  readonly #writer = new FrameWriter();
  readonly #reader = new FrameReader();
  readonly #buffers = new MessageBuffers();
  readonly #garbage = new ReadGarbage();
  readonly #outlets = new Map<number, Outlet>();
  /** For each peer that this rank has dialled, how to hang up. */
  readonly #hangUps = new Map<number, () => void>();
  readonly #lost = new Set<number>();
  /** A peer may have its roster, and dial, before this rank has. */
  readonly #earlyCalls: PeerCall[] = [];
  #server!: RunningServer;
  #wiring!: PeerWiring;
  #receiver: FrameReceiver | undefined;
  #closed = false;

  private constructor(access: Access) {
    this.#access = access;
  }

  /** Listens first, because a rank gives its address when it joins. */
  static async start(listen: string, access: Access): Promise<PeerTransport> {
    const transport = new PeerTransport(access);
    const definition = { listen: { ...LISTEN, responseSerialize: unchanged } };
    const implementation = { listen: (call: PeerCall): void => transport.#answer(call) };
    transport.#server = await startServer(listen, access, [{ definition, implementation }]);
    return transport;
  }

  get port(): number {
    return this.#server.port;
  }

  wire(wiring: PeerWiring): void {
    this.#wiring = wiring;
  }

  listen(receiver: FrameReceiver): void {
    this.#receiver = receiver;
    for (const call of this.#earlyCalls.splice(0)) this.#answer(call);
  }

  send(peer: number, frame: Frame, departure?: Departure): void {
    if (this.#closed || (this.#lost.size > 0 && this.#lost.has(peer))) return;
    const known = this.#outlets.get(peer);
    if (known) return known.send(frame, departure);
    this.#outlet(peer).send(frame, departure);
    this.#wiring.requestDial(peer);
    // Answers will come back, and dialling now spares them the same wait.
    this.onDialRequest(peer);
  }

  onDialRequest(peer: number): void {
    if (this.#closed || this.#hangUps.has(peer)) return;
    const { job, generation, rank, members } = this.#wiring.roster;
    const client = dial(Client, members[peer]!.address, this.#access);
    const handshake = { job, generation, sender: peer, receiver: rank };
    const stream = client.makeServerStreamRequest(
      LISTEN.path,
      LISTEN.requestSerialize,
      unchanged<Buffer>,
      handshake,
      callMetadata(this.#access),
    );
    this.#hangUps.set(peer, () => {
      stream.cancel();
      client.close();
    });
    // Always flowing: a wanted message may stand behind an unwanted one.
    readDirectly(stream, this.#buffers, (message) => this.#receive(peer, message));
    stream.on("error", (error: ServiceError) => this.#lose(peer, error.details));
    stream.on("end", () => this.#lose(peer, "it closed the stream"));
  }

  close(): void {
    this.#closed = true;
    for (const hangUp of this.#hangUps.values()) hangUp();
    this.#server.close();
  }

  #outlet(peer: number): Outlet {
    const outlet = this.#outlets.get(peer) ?? new Outlet(this.#writer);
    this.#outlets.set(peer, outlet);
    return outlet;
  }

  #answer(call: PeerCall): void {
    if (this.#receiver === undefined) return void this.#earlyCalls.push(call);
    const details = this.#objection(call.request);
    if (details !== undefined) return void call.emit("error", { code: status.FAILED_PRECONDITION, details });
    const peer = call.request.receiver;
    call.on("cancelled", () => this.#lose(peer, "its connection closed"));
    this.#outlet(peer).connect(new DirectWriter(call, this.#buffers));
  }

  #objection({ job, generation, sender, receiver }: ListenRequest): string | undefined {
    const own = this.#wiring.roster;
    if (job !== own.job || generation !== own.generation)
      return "that address belongs to another job, or another run of it";
    if (sender !== own.rank) return `that address belongs to rank ${own.rank}`;
    if (receiver === own.rank || receiver >= own.members.length)
      return `rank ${receiver} is no peer of this rank`;
    return this.#outlets.get(receiver)?.connected ? `rank ${receiver} is connected already` : undefined;
  }

  #receive(peer: number, message: Buffer): void {
    if (this.#closed || this.#lost.has(peer)) return;
    let frames: Frame[];
    try {
      frames = this.#reader.read(message);
    } catch (error) {
      return this.#lose(peer, messageOf(error));
    }
    for (const frame of frames) this.#receiver!.onFrame(peer, frame);
    this.#wiring.onTraffic();
    this.#garbage.add(message.length);
  }

  #lose(peer: number, why: string): void {
    if (this.#closed || this.#lost.has(peer)) return;
    this.#lost.add(peer);
    this.#hangUps.get(peer)?.();
    const { rank, members } = this.#wiring.roster;
    const { address, host } = members[peer]!;
    const detail = `rank ${rank} lost rank ${peer} on ${host}, at ${address}: ${why}`;
    this.#receiver!.onPeerLost(peer, new MpiError("MPI_ERR_PROC_FAILED", detail));
  }
}
