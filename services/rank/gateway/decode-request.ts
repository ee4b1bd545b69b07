import { BinaryReader } from "@bufbuild/protobuf/wire";
import { messageOf, MpiError } from "../../../lib/errors";

/** Of numbers, tags and lengths in one request. Each may take two bytes on the wire and fifty in memory. */
const MAX_REQUEST_ITEMS = 2 ** 23;

/** Between them these read every number, tag and length of a request. */
const COUNTED_READS = ["uint32", "uint64", "sint64", "float", "double"] as const;

function countingReader(bytes: Uint8Array): BinaryReader {
  const reader = new BinaryReader(bytes);
  let left = MAX_REQUEST_ITEMS;
  for (const name of COUNTED_READS) {
    const read = reader[name].bind(reader);
    reader[name] = () => {
      if (--left >= 0) return read() as never;
      const detail = `the request has over ${MAX_REQUEST_ITEMS} list elements and fields: send arrays raw`;
      throw new MpiError("MPI_ERR_NO_MEM", detail);
    };
  }
  return reader;
}

/** `decode` is generated code, which takes a reader wherever it takes bytes. */
export function decodeRequest<Request>(bytes: Buffer, decode: (bytes: Buffer) => Request): Request {
  try {
    return decode(bytes.length > MAX_REQUEST_ITEMS ? (countingReader(bytes) as never) : bytes);
  } catch (thrown) {
    if (thrown instanceof MpiError) throw thrown;
    throw new MpiError("MPI_ERR_ARG", `the request cannot be decoded: ${messageOf(thrown)}`);
  }
}
