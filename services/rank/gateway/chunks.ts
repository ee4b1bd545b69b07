// Messages of any size on a stream whose own messages are limited.
import { BinaryReader, BinaryWriter } from "@bufbuild/protobuf/wire";
import { MpiError } from "../../../lib/errors";
import { formatBytes } from "../../../lib/quantities";
import { type Chunk, SessionResponse } from "../../../proto/generated/rankwire/v1/session";
import type { Load } from "./load";

/** Well below the 4 MiB that gRPC clients accept by default. */
const CHUNK_BYTES = 2 ** 20;

/** One gRPC message, in parts that nobody has had to join. */
export type Parts = readonly Uint8Array[];

/** What starts a message that holds only `attached`: the tag of field 5, of length-delimited type. */
const ATTACHED_TAG = (5 << 3) | 2;

/** The messages that carry a serialized request or response, and its attachments. Both kinds cut up alike. */
export function* messagesOf(
  id: number,
  whole: Uint8Array,
  attachments: Parts = [],
): Generator<Parts, void, void> {
  if (whole.length <= CHUNK_BYTES) yield [whole];
  else {
    for (const data of piecesOf(whole)) {
      const result = { $case: "chunk", value: { totalBytes: whole.length, data } } as const;
      yield [SessionResponse.encode({ id, result, attachments: [], inMemoryFile: false }).finish()];
    }
  }
  for (const attachment of attachments)
    for (const piece of piecesOf(attachment))
      yield [new BinaryWriter().uint32(ATTACHED_TAG).uint32(piece.length).finish(), piece];
}

function* piecesOf(bytes: Uint8Array): Generator<Uint8Array, void, void> {
  for (let start = 0; start < bytes.length; start += CHUNK_BYTES)
    yield bytes.subarray(start, start + CHUNK_BYTES);
}

/** The bytes of a message that holds only `attached`, without a copy. Undefined for any other message. */
export function attachedIn([first, ...rest]: Parts, sizeBytes: number): Parts | undefined {
  if (first?.[0] !== ATTACHED_TAG || first.length < 6) return undefined;
  const reader = new BinaryReader(first.subarray(1));
  const length = reader.uint32();
  return 1 + reader.pos + length === sizeBytes ? [first.subarray(1 + reader.pos), ...rest] : undefined;
}

/** Counts a request that is still coming against the rank's limits, or refuses it. */
export function admitComing(totalBytes: number, limitBytes: number, load: Load): () => void {
  if (totalBytes <= limitBytes) return load.admit(totalBytes);
  throw new MpiError(
    "MPI_ERR_NO_MEM",
    `a request of ${formatBytes(totalBytes)} is above the limit of ${formatBytes(limitBytes)}: ` +
      "move the data in parts, or raise RANKWIRE_MAX_CLIENT_MESSAGE_BYTES",
  );
}

/** One request whose chunks are coming. A refused one is only counted, so that the stream can go on after it. */
export class Assembly {
  readonly id: number;
  readonly refusal: unknown;
  readonly #totalBytes: number;
  readonly #bytes: Buffer | undefined;
  #receivedBytes = 0;
  #release: (() => void) | undefined;

  constructor(id: number, totalBytes: number, limitBytes: number, load: Load) {
    this.id = id;
    this.#totalBytes = totalBytes;
    try {
      this.#release = admitComing(totalBytes, limitBytes, load);
      this.#bytes = Buffer.allocUnsafeSlow(totalBytes);
    } catch (thrown) {
      this.refusal = thrown;
    }
  }

  get isComplete(): boolean {
    return this.#receivedBytes === this.#totalBytes;
  }

  /** Throws if the chunk is not this request's next, after which nobody can tell where messages start. */
  add(id: number, chunk: Chunk | undefined): void {
    const missingBytes = this.#totalBytes - this.#receivedBytes;
    if (id !== this.id || chunk?.totalBytes !== this.#totalBytes || chunk.data.length > missingBytes) {
      throw new MpiError(
        "MPI_ERR_ARG",
        `request ${this.id} lacks ${missingBytes} of its ${this.#totalBytes} bytes, and the next message does ` +
          "not fit: send a request's chunks one after another, with the same `id` and `total_bytes`",
      );
    }
    this.#bytes?.set(chunk.data, this.#receivedBytes);
    this.#receivedBytes += chunk.data.length;
  }

  /** Gives up its share of the rank's limits. Returns the request, if it is whole and was not refused. */
  close(): Buffer | undefined {
    this.#release?.();
    this.#release = undefined;
    return this.isComplete ? this.#bytes : undefined;
  }
}
