// The memory of a shared window. Rank 0 allocates it, and posts it to the other threads of its process.
import { randomUUID } from "node:crypto";
import { BroadcastChannel, type MessagePort, receiveMessageOnPort } from "node:worker_threads";
import { agreedError, checkAllSame, togetherBy } from "../errors/all-or-none";
import type { TypedArray } from "../../../lib/element-types";
import { allocateArray, weighed } from "../datatypes/shared-arrays";
import type { Channel } from "../messaging/channel";
import type { CollectiveLink } from "../messaging/collective-link";
import type { Allgather, PartRequest } from "./create";

function checkOneProcess(channel: Channel): void {
  const processes = channel.locations().map(({ process }) => process);
  const other = processes.findIndex((process) => process !== processes[0]);
  if (other < 0) return;
  throw agreedError(
    "MPI_ERR_RMA_SHARED",
    `ranks 0 and ${other} of ${channel.name} are in different processes, which cannot share memory: ` +
      "use the communicator of splitByProcess(), and start the job with --ranks-per-process",
  );
}

/** All ranks' parts as one array of zeros, which is the same memory on every rank. */
export async function shareParts(
  link: CollectiveLink,
  allgather: Allgather,
  request: () => PartRequest,
): Promise<{ array: TypedArray; lengths: number[] }> {
  const { channel } = link;
  const together = togetherBy((value) => allgather(link, value), link.operation.name);
  let own!: PartRequest;
  const parts = await together(() => {
    own = request();
    return { type: own.type.name, length: own.length, key: randomUUID() };
  });
  checkOneProcess(channel);
  checkAllSame(
    "the window's element type",
    parts.map(({ type }) => type),
  );
  const lengths = parts.map(({ length }) => length);
  const total = lengths.reduce((sum, length) => sum + length);

  const port = new BroadcastChannel(`rankwire/${parts[0]!.key}`);
  let buffer: ArrayBufferLike | undefined;
  const keep = (posted: unknown): void => void (buffer = weighed(posted as SharedArrayBuffer));
  port.onmessage = (event) => keep((event as { data: unknown }).data);
  try {
    // Only a port that is open by then gets what is posted.
    await together(() => undefined);
    await together(() => {
      if (channel.rank === 0) port.postMessage((buffer = allocateArray(own.type.Array, total, true).buffer));
    });
    if (buffer === undefined) keep(receiveMessageOnPort(port as unknown as MessagePort)!.message);
    return { array: new own.type.Array(buffer!, 0, total), lengths };
  } finally {
    port.close();
  }
}
