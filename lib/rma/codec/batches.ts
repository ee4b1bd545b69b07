import type { Batch } from "../batch";
import { NO_BYTES } from "../messages";
import { type FieldReader, type FieldWriter, lengthKey } from "./fields";

const STEPS = lengthKey(1);
const OPERANDS = lengthKey(2);

export function writeBatch(writer: FieldWriter, { steps, operands }: Batch): void {
  writer.bytes(STEPS, steps);
  if (operands.length > 0) writer.bytes(OPERANDS, operands);
}

export function readBatch(reader: FieldReader): Batch {
  const batch: Batch = { steps: NO_BYTES, operands: NO_BYTES };
  while (reader.hasMore) {
    const key = reader.number();
    if (key === STEPS) batch.steps = reader.bytes();
    else if (key === OPERANDS) batch.operands = reader.bytes();
    else reader.refuse(key);
  }
  return batch;
}
