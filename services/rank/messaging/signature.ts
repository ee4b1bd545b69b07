import { type Signature, UNKNOWN } from "../ports/frames";

/** A call of this kind with no operator or label, and nothing known of its data. */
export function signatureOf(kind: string, root = UNKNOWN): Signature {
  return { kind, label: "", op: "", root, type: UNKNOWN, count: UNKNOWN, algorithm: "" };
}
