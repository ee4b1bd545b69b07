// google.protobuf.Value, as generated code uses it. ts-proto's own version assigns a key "__proto__", which
// drops it and replaces the object's prototype.
import { type BinaryReader, type BinaryWriter, WireType } from "@bufbuild/protobuf/wire";

/** Of arrays and objects. Each level is up to three nested messages, and protobuf parsers stop at 100. */
export const MAX_JSON_DEPTH = 30;

const Kind = { NULL: 1, NUMBER: 2, STRING: 3, BOOL: 4, STRUCT: 5, LIST: 6 } as const;
const tagOf = (field: number, type: WireType): number => (field << 3) | type;
const FIRST = tagOf(1, WireType.LengthDelimited);
const SECOND = tagOf(2, WireType.LengthDelimited);

function encode(value: unknown, writer: BinaryWriter): BinaryWriter {
  if (value === null) return writer.tag(Kind.NULL, WireType.Varint).int32(0);
  if (typeof value === "number") return writer.tag(Kind.NUMBER, WireType.Bit64).double(value);
  if (typeof value === "string") return writer.tag(Kind.STRING, WireType.LengthDelimited).string(value);
  if (typeof value === "boolean") return writer.tag(Kind.BOOL, WireType.Varint).bool(value);
  if (Array.isArray(value)) {
    writer.tag(Kind.LIST, WireType.LengthDelimited).fork();
    for (const item of value) encode(item, writer.uint32(FIRST).fork()).join();
    return writer.join();
  }
  writer.tag(Kind.STRUCT, WireType.LengthDelimited).fork();
  for (const [key, item] of Object.entries(value as object))
    encode(item, writer.uint32(FIRST).fork().uint32(FIRST).string(key).uint32(SECOND).fork()).join().join();
  return writer.join();
}

/** `read` says whether it knew the field. */
function readFields(reader: BinaryReader, length: number, read: (tag: number) => unknown): void {
  for (const end = reader.pos + length; reader.pos < end;) {
    const tag = reader.uint32();
    // eslint-disable-next-line @typescript-eslint/no-unsafe-enum-assignment -- a tag's low bits are its wire type
    if (read(tag) === false) reader.skip(tag & 7, tag >>> 3);
  }
}

function decodeEntry(reader: BinaryReader, depth: number): [string, unknown] {
  const entry: [string, unknown] = ["", null];
  readFields(reader, reader.uint32(), (tag) => {
    if (tag === FIRST) entry[0] = reader.string();
    else if (tag === SECOND) entry[1] = decode(reader, reader.uint32(), depth);
    return tag === FIRST || tag === SECOND;
  });
  return entry;
}

function decodeRepeated<T>(reader: BinaryReader, depth: number, decodeOne: () => T): T[] {
  if (depth >= MAX_JSON_DEPTH) throw new Error(`a value nests more than ${MAX_JSON_DEPTH} levels`);
  const items: T[] = [];
  readFields(reader, reader.uint32(), (tag) => tag === FIRST && items.push(decodeOne()));
  return items;
}

function decode(reader: BinaryReader, length: number, depth = 0): unknown {
  let value: unknown = null;
  readFields(reader, length, (tag) => {
    if (tag === tagOf(Kind.NUMBER, WireType.Bit64)) value = reader.double();
    else if (tag === tagOf(Kind.STRING, WireType.LengthDelimited)) value = reader.string();
    else if (tag === tagOf(Kind.BOOL, WireType.Varint)) value = reader.bool();
    else if (tag === tagOf(Kind.STRUCT, WireType.LengthDelimited))
      value = Object.fromEntries(decodeRepeated(reader, depth, () => decodeEntry(reader, depth + 1)));
    else if (tag === tagOf(Kind.LIST, WireType.LengthDelimited))
      value = decodeRepeated(reader, depth, () => decode(reader, reader.uint32(), depth + 1));
    else return false;
    return true;
  });
  return value;
}

const asItIs = (value: unknown): unknown => value;

export const Value = { encode, decode, wrap: asItIs, unwrap: asItIs };
