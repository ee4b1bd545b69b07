// Without `count`, a `v` form cannot place a block before it knows the sizes of all. So a small block travels at
// once and is copied into place, while a large one sends a notice of its length, and then goes straight there.
import { MpiError } from "../../../../lib/errors";
import { type Payload, VALUE_TYPE } from "../../../../lib/payload";
import type { Team } from "../team";

/** No other plain value occurs in a `v` form. */
export function isNotice({ type }: Payload): boolean {
  return type === VALUE_TYPE;
}

export function isLarge({ settings }: Team, { data }: Payload): boolean {
  return data.byteLength > settings.smallBlockBytes;
}

export function blockOrNotice(team: Team, block: Payload): Payload {
  if (!isLarge(team, block)) return block;
  const data = new Uint8Array(8);
  new DataView(data.buffer).setFloat64(0, block.data.length, true);
  return { type: VALUE_TYPE, data };
}

export function announcedLength(block: Payload): number {
  const { data } = block;
  return isNotice(block) ? new DataView(data.buffer, data.byteOffset, 8).getFloat64(0, true) : data.length;
}

/** The signature cannot show that one rank gave `count` and another did not. */
export function checkEqualBlocks(blocks: Payload[], count: number): Payload[] {
  const rank = blocks.findIndex((block) => isNotice(block) || block.data.length !== count);
  if (rank < 0) return blocks;
  throw new MpiError(
    "MPI_ERR_NOT_SAME",
    `one rank passed \`count: ${count}\`, but rank ${rank} did not, and has a block of ` +
      `${announcedLength(blocks[rank]!)} elements: pass the same \`count\` on all ranks, or on none`,
  );
}
