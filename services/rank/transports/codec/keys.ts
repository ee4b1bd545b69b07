/** The first byte of each field in peer.proto: its number times 8, plus 2 if a length follows. */
export const Key = {
  Kind: 1 * 8,
  Id: 2 * 8,
  Context: 3 * 8,
  Source: 4 * 8,
  Tag: 5 * 8,
  Type: 6 * 8,
  ByteLength: 7 * 8,
  Oldest: 8 * 8,
  Sequence: 9 * 8,
  Signature: 10 * 8 + 2,
  Trace: 11 * 8 + 2,
  Bytes: 12 * 8 + 2,
  Recalled: 13 * 8,
} as const;
