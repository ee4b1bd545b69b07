// Two bytes of protobuf can become a kilobyte of objects, so a large request is weighed before it is decoded.
import { createFileRegistry, type DescMessage, fromBinary, ScalarType } from "@bufbuild/protobuf";
import { BinaryReader, WireType } from "@bufbuild/protobuf/wire";
import { FileDescriptorSetSchema } from "@bufbuild/protobuf/wkt";
import { messageOf, MpiError } from "../../../lib/errors";
import { formatBytes } from "../../../lib/quantities";
import { DESCRIPTOR_SET_BASE64 } from "../../../proto/generated/descriptors";

export interface Decoded<Request> {
  readonly request: Request;
  /** About what the request takes in memory while it is served. */
  readonly sizeBytes: number;
}

/** The heaviest request of this size stays below the limit. */
const WEIGHED_FROM_BYTES = 16 * 2 ** 10;

/** A request may take this much memory, and so many bytes more for each of its own. */
const ALLOWED_BYTES = 32 * 2 ** 20;
const ALLOWED_PER_BYTE = 16;

const MAX_ELEMENTS = 2 ** 23;
/** Generated code stops there too. */
const MAX_DEPTH = 100;

/** What each thing costs from decoding to the answer, as measured on Node 20. */
const ELEMENT_BYTES = 16;
const MESSAGE_BYTES: Readonly<Record<string, number>> = {
  "rankwire.v1.Data": 1024,
  "google.protobuf.Struct": 256,
  "google.protobuf.ListValue": 256,
};
const OTHER_MESSAGE_BYTES = 64;

const FIXED_WIDTHS: Partial<Record<ScalarType, number>> = { [ScalarType.DOUBLE]: 8, [ScalarType.FLOAT]: 4 };

let inputs: ReadonlyMap<string, DescMessage> | undefined;

function inputOf(path: string): DescMessage {
  inputs ??= new Map(
    createFileRegistry(fromBinary(FileDescriptorSetSchema, Buffer.from(DESCRIPTOR_SET_BASE64, "base64")))
      .getService("rankwire.v1.RankService")!
      .methods.map(({ parent, name, input }) => [`/${parent.typeName}/${name}`, input]),
  );
  return inputs.get(path)!;
}

function countVarints(bytes: Uint8Array): number {
  let count = 0;
  for (let at = bytes.length; at-- > 0;) count += 1 - (bytes[at]! >>> 7);
  return count;
}

/** Throws as soon as the request is too heavy. It allocates nothing that lasts. */
function weigh(bytes: Buffer, input: DescMessage): number {
  const reader = new BinaryReader(bytes);
  const limitBytes = ALLOWED_BYTES + ALLOWED_PER_BYTE * bytes.length;
  let weightBytes = bytes.length;
  let elements = 0;
  const walk = (message: DescMessage, end: number, depth: number): void => {
    if (depth > MAX_DEPTH) throw new Error(`it nests more than ${MAX_DEPTH} messages`);
    weightBytes += MESSAGE_BYTES[message.typeName] ?? OTHER_MESSAGE_BYTES;
    while (reader.pos < end && weightBytes <= limitBytes) {
      const [number, wireType] = reader.tag();
      const field = message.fields.find((candidate) => candidate.number === number);
      if (field?.message && wireType === WireType.LengthDelimited) {
        const stop = reader.uint32() + reader.pos;
        if (field.fieldKind === "map") walkEntry(field.message, stop, depth + 1);
        else walk(field.message, stop, depth + 1);
      } else if (field?.fieldKind === "list") {
        const width = FIXED_WIDTHS[field.scalar!];
        const packed =
          wireType === WireType.LengthDelimited ? reader.bytes() : void reader.skip(wireType, number);
        const count = packed === undefined ? 1 : width ? packed.length / width : countVarints(packed);
        elements += count;
        weightBytes += count * ELEMENT_BYTES;
      } else reader.skip(wireType, number);
    }
  };
  const walkEntry = (value: DescMessage, end: number, depth: number): void => {
    weightBytes += OTHER_MESSAGE_BYTES;
    while (reader.pos < end && weightBytes <= limitBytes) {
      const [number, wireType] = reader.tag();
      if (number === 2 && wireType === WireType.LengthDelimited)
        walk(value, reader.uint32() + reader.pos, depth + 1);
      else reader.skip(wireType, number);
    }
  };
  walk(input, bytes.length, 0);
  if (elements >= MAX_ELEMENTS)
    throw new MpiError(
      "MPI_ERR_NO_MEM",
      `the request has ${MAX_ELEMENTS} list elements or more: send arrays raw`,
    );
  if (weightBytes <= limitBytes) return weightBytes;
  throw new MpiError(
    "MPI_ERR_NO_MEM",
    `the request has so many parts that its ${formatBytes(bytes.length)} would take over ` +
      `${formatBytes(limitBytes)} of memory: send it in several calls, or as a few raw arrays`,
  );
}

/** `path` names the method, and `decode` is its generated code. */
export function decodeRequest<Request>(
  bytes: Buffer,
  path: string,
  decode: (bytes: Buffer) => Request,
): Decoded<Request> {
  try {
    const sizeBytes = bytes.length < WEIGHED_FROM_BYTES ? bytes.length : weigh(bytes, inputOf(path));
    return { request: decode(bytes), sizeBytes };
  } catch (thrown) {
    if (thrown instanceof MpiError) throw thrown;
    throw new MpiError("MPI_ERR_ARG", `the request cannot be decoded: ${messageOf(thrown)}`);
  }
}
