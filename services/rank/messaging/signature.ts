import { type Signature, UNKNOWN } from "../ports/frames";

/** A call of this kind with no operator, root or label, and nothing known of its data. */
export function signatureOf(kind: string, fields?: Partial<Signature>): Signature {
  return {
    kind,
    label: fields?.label ?? "",
    op: fields?.op ?? "",
    root: fields?.root ?? UNKNOWN,
    type: fields?.type ?? UNKNOWN,
    count: fields?.count ?? UNKNOWN,
    algorithm: fields?.algorithm ?? "",
  };
}
