// What a rank and a window shard tell each other.
import type { Command, Reply } from "../../proto/generated/rankwire/internal/v1/window";
import { type MpiError, toFailure } from "../errors";
import type { Batch } from "./batch";

export type {
  Command,
  ExchangeRequest,
  ExchangeResponse,
  Hello,
  Reply,
} from "../../proto/generated/rankwire/internal/v1/window";

export type CommandAction = NonNullable<Command["action"]>;

/** Batches are cut at this size. */
export const BATCH_BYTES = 256 * 2 ** 10;

/**
 * From this size, a range travels as a batch of its own, which is a view of the array that it comes from and ends
 * its message.
 */
export const BULK_BYTES = 64 * 2 ** 10;

export const NO_BYTES = new Uint8Array(0);

/** About what the fields of a command or reply take on the wire, without its data. */
const HEADER_BYTES = 16;

function batchBytes(batch: Batch | undefined): number {
  return batch ? batch.steps.length + batch.operands.length : 0;
}

export function commandBytes({ action }: Command): number {
  const carries = action?.$case === "operate" || action?.$case === "publish";
  return HEADER_BYTES + (carries ? batchBytes(action.value) : 0);
}

export function replyBytes({ data, changes }: Reply): number {
  return HEADER_BYTES + data.length + batchBytes(changes);
}

export function plainReply(id: number, data: Uint8Array = NO_BYTES): Reply {
  return { id, failure: undefined, data, changes: undefined, partial: false, delay: undefined };
}

export function failedReply(id: number, error: MpiError): Reply {
  return { ...plainReply(id), failure: toFailure(error) };
}
