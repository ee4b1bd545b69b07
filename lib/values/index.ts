import { deserialize, serialize } from "node:v8";
import { MpiError, messageOf } from "../errors";

export function encodeValue(value: unknown): Uint8Array {
  try {
    return serialize(value);
  } catch (cause) {
    throw new MpiError("MPI_ERR_TYPE", messageOf(cause));
  }
}

export function decodeValue(bytes: Uint8Array): unknown {
  return deserialize(bytes);
}
