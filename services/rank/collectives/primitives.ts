// Building blocks for calls that are collective without being collectives, such as split.
import { fromPayload, toPayload } from "../../../lib/data";
import { ArraySink } from "../../../lib/payload";
import type { CollectiveLink } from "../messaging/collective-link";

/** Every rank's value in rank order, by Bruck's algorithm. */
export async function allgatherValues(link: CollectiveLink, value: unknown): Promise<unknown[]> {
  const { rank, size } = link.channel;
  let held = [value];
  for (let distance = 1; distance < size; distance *= 2) {
    const [, received] = await Promise.all([
      link.send((rank - distance + size) % size, toPayload(held.slice(0, size - distance))),
      link.receive((rank + distance) % size, new ArraySink()),
    ]);
    held = held.concat(fromPayload(received));
  }
  return held.map((_, index) => held[(index - rank + size) % size]);
}

export async function barrierOn(link: CollectiveLink): Promise<void> {
  await allgatherValues(link, null);
}
