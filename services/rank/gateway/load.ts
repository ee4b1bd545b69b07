import { MpiError } from "../../../lib/errors";
import { formatBytes } from "../../../lib/quantities";
import type { Settings } from "../../../lib/settings";

/** What clients have unfinished on this rank: calls, and requests whose chunks are still coming. */
export class Load {
  readonly #limits: Pick<Settings, "maxClientCalls" | "clientPendingBytes">;
  #calls = 0;
  #bytes = 0;

  constructor(limits: Pick<Settings, "maxClientCalls" | "clientPendingBytes">) {
    this.#limits = limits;
  }

  /** Counts one request until the function that it returns is called, once. */
  admit(sizeBytes: number): () => void {
    const { maxClientCalls, clientPendingBytes } = this.#limits;
    if (this.#calls >= maxClientCalls) {
      throw new MpiError(
        "MPI_ERR_NO_MEM",
        `${maxClientCalls} calls are unfinished: wait for some, or raise RANKWIRE_MAX_CLIENT_CALLS`,
      );
    }
    if (this.#bytes + sizeBytes > clientPendingBytes) {
      throw new MpiError(
        "MPI_ERR_NO_MEM",
        `unfinished requests would hold over ${formatBytes(clientPendingBytes)}: ` +
          "wait for some, or raise RANKWIRE_CLIENT_PENDING_BYTES",
      );
    }
    this.#calls++;
    this.#bytes += sizeBytes;
    return () => {
      this.#calls--;
      this.#bytes -= sizeBytes;
    };
  }
}
