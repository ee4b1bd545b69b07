// The splice. Node's HTTP/2 costs more than all the rest of a message, but only DATA frames are frequent, and they
// are simple. So node:http2 gets a stand-in for the socket, and keeps headers, settings, pings and errors, while
// DATA and the WINDOW_UPDATE frames that pay for it go straight between the socket and our calls.
import { Duplex } from "node:stream";
import { messageOf } from "../../errors";
import { SplicedCall } from "./call";
import {
  DEFAULT_FRAME_BYTES,
  DEFAULT_WINDOW_BYTES,
  endsHeaders,
  type FrameListener,
  FrameParser,
  FrameType,
  HEADER_BYTES,
  LARGEST_FRAME_BYTES,
  PREFACE_BYTES,
  streamIdOf,
  windowUpdate,
} from "./frames";
import type { Outflow } from "./message-writer";
import { AimedSocket, type OpenSocket, type SocketReader } from "./socket";
import { Code, type GrpcStatus } from "./status";

/** Data is used up as it comes, so a wide window costs no memory. */
const WINDOW_BYTES = 2 ** 30;
const MAX_CALLS = 128;
/** The most that may wait for node:http2, which stops reading while the peer does not take its answers. */
const MAX_UNREAD_BYTES = 2 ** 20;
/** For fewer bytes than this, a read of their own costs more than a copy. */
const DIRECT_FROM_BYTES = 32 * 1024;

const Setting = { InitialWindow: 4, MaxFrame: 5 } as const;

/** For the HTTP/2 session at either end. */
export const SESSION_SETTINGS = { maxFrameSize: LARGEST_FRAME_BYTES, maxConcurrentStreams: MAX_CALLS };

interface Stream {
  readonly call: SplicedCall;
  /** Received, and not yet given back to the peer's window. */
  owedBytes: number;
}

export class Connection implements Outflow, SocketReader, FrameListener {
  /** What the HTTP/2 session takes for its socket. */
  readonly standIn: Duplex;
  readonly socket: AimedSocket;
  windowBytes = DEFAULT_WINDOW_BYTES;
  maxFrameBytes = DEFAULT_FRAME_BYTES;
  /** Why the connection is gone, once it is. */
  loss: GrpcStatus = { code: Code.Unavailable, details: "the connection closed" };
  readonly #isServer: boolean;
  readonly #streams = new Map<number, Stream>();
  readonly #incoming = new FrameParser(this);
  readonly #outgoing: FrameParser;
  /** What is still to pass of the client's preface, in whichever direction it goes. */
  #prefaceBytes = PREFACE_BYTES;
  #initialWindowBytes = DEFAULT_WINDOW_BYTES;
  #owedBytes = 0;
  #hasWritten = false;
  #lastId = 0;
  /** The call of the DATA frame that is being read. */
  #current: SplicedCall | undefined = undefined;

  constructor(open: OpenSocket, role: "client" | "server") {
    this.#isServer = role === "server";
    this.socket = new AimedSocket(open, this);
    const { stream } = this.socket;
    const ignore = (): void => undefined;
    const onControlFrame = (frame: Buffer): void => this.#onFrameWritten(frame);
    this.#outgoing = new FrameParser({ onDataFrame: ignore, onData: ignore, onControlFrame });
    this.standIn = new Duplex({
      read: ignore,
      // node:http2 writes whole frames, but in several pieces, and none of our own may come between those.
      writev: (pieces, done) => this.#pass(Buffer.concat(pieces.map(({ chunk }) => chunk as Buffer)), done),
      final: (done) => stream.end(() => done()),
      destroy: (error, done) => {
        stream.destroy();
        done(error);
      },
    });
    this.standIn.on("error", ignore);
    stream.on("error", (error) => (this.loss = { code: Code.Unavailable, details: messageOf(error) }));
    // Not at once, as the session may still have to read a status.
    stream.on("close", () => this.standIn.push(null));
  }

  /** A server's calls exist from their first frame on, because data may come before node:http2 has the headers. */
  callOf(id: number): SplicedCall | undefined {
    return this.#streams.get(id)?.call;
  }

  add(id: number, call: SplicedCall): void {
    call.writer.windowBytes = this.#initialWindowBytes;
    this.#streams.set(id, { call, owedBytes: 0 });
  }

  /** `finish` is the role's own part in ending the call. */
  carry(id: number, finish: (status: GrpcStatus) => void): void {
    const call = this.callOf(id)!;
    call.carrier = {
      widenWindow: () => this.socket.write(windowUpdate(id, WINDOW_BYTES)),
      forgetRoom: () => this.#current === call && this.socket.forgetRoom(),
      finish,
    };
  }

  remove(id: number): void {
    this.callOf(id)?.writer.close();
    this.#streams.delete(id);
  }

  /** Ends every call with this cause. */
  destroy(details: string): void {
    this.loss = { code: Code.Unavailable, details };
    this.standIn.destroy();
    for (const [id, { call }] of this.#streams) {
      this.remove(id);
      call.onEnd(this.loss);
    }
  }

  onBytes(bytes: Buffer, length: number): void {
    let start = 0;
    if (this.#isServer && this.#prefaceBytes > 0) {
      this.#prefaceBytes -= start = Math.min(this.#prefaceBytes, length);
      this.standIn.push(Buffer.from(bytes.subarray(0, start)));
    }
    try {
      this.#incoming.parse(bytes, start, length);
    } catch (error) {
      this.destroy(messageOf(error));
    }
  }

  room(): Uint8Array | undefined {
    const { dataBytes } = this.#incoming;
    return dataBytes < DIRECT_FROM_BYTES ? undefined : this.#current?.room(dataBytes);
  }

  onFilled(length: number): void {
    this.#current!.onFilled(length);
    this.#incoming.skipData(length);
  }

  onDataFrame(id: number, length: number): void {
    if (id === 0) throw new Error("an HTTP/2 DATA frame belongs to no stream");
    const stream = this.#streams.get(id);
    this.#current = stream?.call;
    if ((this.#owedBytes += length) > WINDOW_BYTES / 2) {
      this.socket.write(windowUpdate(0, this.#owedBytes));
      this.#owedBytes = 0;
    }
    if (stream && (stream.owedBytes += length) > WINDOW_BYTES / 2) {
      this.socket.write(windowUpdate(id, stream.owedBytes));
      stream.owedBytes = 0;
    }
  }

  onData(bytes: Buffer, start: number, end: number): void {
    this.#current?.onData(bytes, start, end);
  }

  onControlFrame(frame: Buffer): void {
    const type = frame[3];
    const id = streamIdOf(frame);
    // node:http2 never sees our data, so it must not see the credit for it either.
    if (type === FrameType.WindowUpdate) return this.#onWindowUpdate(id, frame);
    if (type === FrameType.Headers && this.#isServer && id > this.#lastId) {
      if (this.#streams.size >= 2 * MAX_CALLS) throw new Error(`the peer began more than ${MAX_CALLS} calls`);
      this.add((this.#lastId = id), new SplicedCall());
    }
    if (type === FrameType.Settings) this.#onSettings(frame);
    if (this.standIn.readableLength > MAX_UNREAD_BYTES) throw new Error("the peer floods the connection");
    this.standIn.push(frame);
  }

  #onWindowUpdate(id: number, frame: Buffer): void {
    if (frame.length !== HEADER_BYTES + 4)
      throw new Error("an HTTP/2 WINDOW_UPDATE frame has the wrong size");
    const credited = id === 0 ? this : this.callOf(id)?.writer;
    if (credited) credited.windowBytes += frame.readUInt32BE(HEADER_BYTES) & 0x7fff_ffff;
    for (const { call } of this.#streams.values()) call.writer.flush();
  }

  /** node:http2 checks the values too, and closes the connection over a bad one. */
  #onSettings(frame: Buffer): void {
    const before = this.#initialWindowBytes;
    for (let at = HEADER_BYTES; at + 6 <= frame.length; at += 6) {
      const [name, value] = [frame.readUInt16BE(at), frame.readUInt32BE(at + 2)];
      if (name === Setting.InitialWindow) this.#initialWindowBytes = value;
      if (name === Setting.MaxFrame && value >= DEFAULT_FRAME_BYTES && value <= LARGEST_FRAME_BYTES)
        this.maxFrameBytes = value;
    }
    for (const { call } of this.#streams.values()) {
      call.writer.windowBytes += this.#initialWindowBytes - before;
      call.writer.flush();
    }
  }

  /** Writes what the session has to say. */
  #pass(bytes: Buffer, done: () => void): void {
    const isFirst = !this.#hasWritten;
    this.#hasWritten = true;
    // No frame may come before the session's first, which holds its settings.
    const isWritten = this.socket.write(isFirst ? [bytes, windowUpdate(0, WINDOW_BYTES)] : bytes, () =>
      done(),
    );
    this.#outgoing.parse(bytes, isFirst && !this.#isServer ? PREFACE_BYTES : 0, bytes.length);
    if (isWritten) done();
  }

  #onFrameWritten(frame: Buffer): void {
    const id = streamIdOf(frame);
    if (endsHeaders(frame)) this.callOf(id)?.writer.open(this, id);
  }
}
