import { MessageChannel } from "node:worker_threads";

/** Smaller buffers may be slices of Node's shared pool, and cost less to collect than to release. */
const RELEASE_FROM_BYTES = 16 * 2 ** 10;

/** A buffer that is transferred to a closed port is freed on the spot. */
const { port1: closedPort } = new MessageChannel();
closedPort.close();

/**
 * Frees a large buffer now, which empties every view of it. Left to the collector, tens of megabytes of dead
 * buffers pile up, so each new one is cold and faults its pages in: bulk transfers take over twice as long.
 */
export function releaseBuffer(buffer: ArrayBufferLike): void {
  if (buffer.byteLength >= RELEASE_FROM_BYTES) closedPort.postMessage(undefined, [buffer as ArrayBuffer]);
}
