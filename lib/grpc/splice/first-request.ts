// For a port that a spliced method shares with grpc-js: the first request says whose connection it is.
import { createServer } from "node:http2";
import type { Socket } from "node:net";
import { Duplex } from "node:stream";
import { emptyFrame, endsHeaders, Flag, FrameParser, FrameType, PREFACE_BYTES } from "./frames";

/** Headers, and the data that a client may send before it is answered. */
const MAX_OPENING_BYTES = 256 * 1024;
const SETTINGS = emptyFrame(FrameType.Settings, 0, 0);

export interface Opening {
  readonly path: string | undefined;
  /** All that the client has sent, for the server that takes the connection. */
  readonly received: Buffer;
}

/** Headers are compressed, so a session that is thrown away reads them. */
function pathIn(frames: readonly Buffer[]): Promise<string | undefined> {
  const standIn = new Duplex({ read: () => undefined, write: (_bytes, _encoding, done) => done() });
  return new Promise<string | undefined>((resolve) => {
    createServer()
      .on("stream", (stream, headers) => {
        stream.on("error", () => undefined);
        resolve(headers[":path"]);
      })
      .on("sessionError", () => resolve(undefined))
      .emit("connection", standIn);
    standIn.once("end", () => setImmediate(resolve, undefined));
    standIn.push(Buffer.concat(frames));
    standIn.push(null);
  }).finally(() => standIn.destroy());
}

/**
 * Reads up to the first request, and leaves the socket paused. A client waits for the server's settings, so this sends
 * empty ones, and keeps their acknowledgement from the server that comes after it.
 */
export function readOpening(socket: Socket, onOpening: (opening: Opening) => void): void {
  let received = Buffer.alloc(0);
  let parsedBytes = PREFACE_BYTES;
  let acknowledgedAt: number | undefined;
  const toRequest: Buffer[] = [];
  let hasRequest = false;
  const ignore = (): void => undefined;
  const onControlFrame = (frame: Buffer): void => {
    const isAcknowledgement = frame[3] === FrameType.Settings && frame[4] === Flag.Ack;
    if (isAcknowledgement) acknowledgedAt ??= parsedBytes;
    else if (!hasRequest) toRequest.push(frame);
    hasRequest ||= endsHeaders(frame);
  };
  const parser = new FrameParser({ onDataFrame: ignore, onData: ignore, onControlFrame });
  const onData = (bytes: Buffer): void => {
    received = Buffer.concat([received, bytes]);
    try {
      if (received.length > MAX_OPENING_BYTES) throw new Error("too long");
      // Byte by byte, to know where a frame ends.
      while (parsedBytes < received.length && !(hasRequest && acknowledgedAt))
        parser.parse(received, parsedBytes, ++parsedBytes);
    } catch {
      return void socket.destroy();
    }
    if (!hasRequest || acknowledgedAt === undefined) return;
    socket.pause().off("data", onData);
    const rest = [received.subarray(0, acknowledgedAt - SETTINGS.length), received.subarray(acknowledgedAt)];
    void pathIn([received.subarray(0, PREFACE_BYTES), ...toRequest]).then((path) => {
      const later = socket.read() as Buffer | null;
      if (!socket.destroyed) onOpening({ path, received: Buffer.concat(later ? [...rest, later] : rest) });
    });
  };
  socket.on("data", onData).resume().write(SETTINGS);
}
