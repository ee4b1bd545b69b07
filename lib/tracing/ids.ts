// Trace and span IDs, as text and as they travel between services.
import { createHash, randomUUID } from "node:crypto";

/** In lower-case hex. */
export interface SpanIds {
  readonly traceId: string;
  readonly spanId: string;
}

export interface ParentSpan extends SpanIds {
  readonly isSampled: boolean;
}

/** What a message tells of the call that sent it. */
export interface Stamp extends SpanIds {
  /** Of the ranks that the sender has heard of in this call, the last to enter it. A world rank. */
  readonly latestRank: number;
  /** When that rank entered, since the Unix epoch. */
  readonly latestMs: number;
}

const STAMP_VERSION = 1;
const STAMP_BYTES = 37;

export function newSpanId(): string {
  // Node keeps entropy at hand for UUIDs, which makes this several times faster than randomBytes.
  const uuid = randomUUID();
  return uuid.slice(0, 8) + uuid.slice(-8);
}

/** Every service knows a job's name and generation, so all agree on its trace and on its two top spans. */
export function jobTrace({ job, generation }: { job: string; generation: string }): {
  readonly root: SpanIds;
  readonly outcome: SpanIds;
} {
  const digest = createHash("sha256").update(`${generation}/${job}`).digest("hex");
  const traceId = digest.slice(0, 32);
  return { root: { traceId, spanId: digest.slice(32, 48) }, outcome: { traceId, spanId: digest.slice(48) } };
}

export function writeStamp({ traceId, spanId }: SpanIds, latestRank: number, latestMs: number): Uint8Array {
  const bytes = Buffer.alloc(STAMP_BYTES);
  bytes[0] = STAMP_VERSION;
  bytes.write(traceId + spanId, 1, "hex");
  bytes.writeUInt32LE(latestRank, 25);
  bytes.writeDoubleLE(latestMs, 29);
  return bytes;
}

export function readStamp(stamp: Uint8Array | undefined): Stamp | undefined {
  if (stamp?.length !== STAMP_BYTES || stamp[0] !== STAMP_VERSION) return undefined;
  const bytes = Buffer.from(stamp.buffer, stamp.byteOffset, STAMP_BYTES);
  return {
    traceId: bytes.toString("hex", 1, 17),
    spanId: bytes.toString("hex", 17, 25),
    latestRank: bytes.readUInt32LE(25),
    latestMs: bytes.readDoubleLE(29),
  };
}

/** Reads W3C's header. One that is malformed counts as absent. */
export function parseTraceparent(header: string | undefined): ParentSpan | undefined {
  const pattern = /^(?!ff)([\da-f]{2})-(?!0{32})([\da-f]{32})-(?!0{16})([\da-f]{16})-([\da-f]{2})(-.*)?$/;
  const [, version, traceId, spanId, flags, extension] = pattern.exec(header?.trim() ?? "") ?? [];
  if (traceId === undefined || (version === "00" && extension !== undefined)) return undefined;
  return { traceId, spanId: spanId!, isSampled: (parseInt(flags!, 16) & 1) === 1 };
}
