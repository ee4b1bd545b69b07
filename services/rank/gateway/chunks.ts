// Messages of any size on a stream whose own messages are limited.
import { MpiError } from "../../../lib/errors";
import { formatBytes } from "../../../lib/quantities";
import { type Chunk, SessionResponse } from "../../../proto/generated/rankwire/v1/session";
import type { Load } from "./load";

/** Well below the 4 MiB that gRPC clients accept by default. */
const CHUNK_BYTES = 2 ** 20;

function serialize(response: SessionResponse): Buffer {
  const { buffer, byteOffset, length } = SessionResponse.encode(response).finish();
  return Buffer.from(buffer, byteOffset, length);
}

/** The messages that carry one response. */
export function* piecesOf(response: SessionResponse): Generator<Buffer, void, void> {
  const whole = serialize(response);
  if (whole.length <= CHUNK_BYTES) return yield whole;
  for (let start = 0; start < whole.length; start += CHUNK_BYTES) {
    const value = { totalBytes: whole.length, data: whole.subarray(start, start + CHUNK_BYTES) };
    yield serialize({ id: response.id, result: { $case: "chunk", value } });
  }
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
      if (totalBytes > limitBytes) {
        throw new MpiError(
          "MPI_ERR_NO_MEM",
          `a request of ${formatBytes(totalBytes)} is above the limit of ${formatBytes(limitBytes)}: ` +
            "move the data in parts, or raise RANKWIRE_MAX_CLIENT_MESSAGE_BYTES",
        );
      }
      this.#release = load.admit(totalBytes);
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
