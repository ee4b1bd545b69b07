// The start of a .npy file: six bytes of magic, two of version, the header's length, and the header, which is a
// Python dict of `descr`, `fortran_order` and `shape`. The items follow with no gaps.
import { describeValue } from "../../../../lib/describe-value";
import { MpiError } from "../../../../lib/errors";
import type { Disk } from "../disk";
import { NUMPY_TYPES, type NumpyType } from "./dtypes";

const MAGIC = "\x93NUMPY";
/** NumPy pads the header so that the data starts at a multiple of this. */
const ALIGNMENT_BYTES = 64;
/** Only a record type has a longer header than this, and its start shows what it is. */
const MOST_READ_BYTES = 2 ** 20;
/** As many as NumPy 2 allows. */
export const MOST_DIMENSIONS = 64;

/** By the letter of the type's code: what the file holds, and what to do in Python. */
const UNREADABLE: Readonly<Record<string, string>> = {
  O: "Python objects, which are pickled: save an array of numbers",
  U: "strings: save an array of numbers",
  S: "byte strings: save `array.view(np.uint8)`",
  V: "raw records: save `array.view(np.uint8)`",
  M: "dates: save `array.view(np.int64)`",
  m: "time spans: save `array.view(np.int64)`",
  f: "long doubles: save `array.astype(np.float64)`",
  c: "complex long doubles: save `array.astype(np.complex128)`",
};

export interface Header {
  readonly type: NumpyType;
  readonly shape: readonly number[];
  readonly isFortran: boolean;
  readonly isBigEndian: boolean;
  /** Where the items start. */
  readonly dataStart: number;
}

/** 0 if any factor is, however large the others are. */
export function product(factors: readonly number[]): number {
  return factors.includes(0) ? 0 : factors.reduce((total, factor) => total * factor, 1);
}

export function dataBytes({ type, shape }: Pick<Header, "type" | "shape">): number {
  return product(shape) * type.width * type.storage.bytes;
}

/** Version 1, which every NumPy reads, and which has room for any shape. */
export function formatHeader({ code, storage }: NumpyType, shape: readonly number[]): Buffer {
  const tuple = shape.length === 1 ? `${shape[0]!},` : shape.join(", ");
  const text = `{'descr': '${storage.bytes === 1 ? "|" : "<"}${code}', 'fortran_order': False, 'shape': (${tuple}), }`;
  const start = `${MAGIC}\x01\x00\0\0${text}`;
  const length = Math.ceil((start.length + 1) / ALIGNMENT_BYTES) * ALIGNMENT_BYTES;
  const bytes = Buffer.from(`${start.padEnd(length - 1)}\n`, "latin1");
  bytes.writeUInt16LE(length - 10, 8);
  return bytes;
}

function parseDict(text: string, refuse: (problem: string) => never): Omit<Header, "dataStart"> {
  const field = (key: string, value: string): string | undefined =>
    new RegExp(`['"]${key}['"]\\s*:\\s*${value}`).exec(text)?.[1];
  if (field("descr", "([[(])"))
    refuse("holds records of named fields: save each field as an array of its own");
  const descr = field("descr", `['"]([^'"]*)['"]`);
  const order = field("fortran_order", "(True|False)");
  // Python 2 wrote an L after a long integer.
  const shape = field("shape", "\\(([\\d\\s,L]*)\\)")
    ?.replace(/,\s*$/, "")
    .trim()
    .split(",")
    .filter((entry, _, all) => entry !== "" || all.length > 1)
    .map((entry) => Number(/^(\d+)L?$/.exec(entry.trim())?.[1]));
  if (descr === undefined || order === undefined || !shape?.every(Number.isSafeInteger))
    refuse(`has a damaged header, ${describeValue(text.trim())}: write the file again`);
  if (shape.length > MOST_DIMENSIONS)
    refuse(`has ${shape.length} dimensions, but NumPy allows ${MOST_DIMENSIONS}: write the file again`);
  const code = descr.replace(/^[<>|=]/, "");
  const type = NUMPY_TYPES.find((known) => known.code === code);
  if (type === undefined)
    refuse(
      `has the type ${describeValue(descr)}, and so holds ${UNREADABLE[code.charAt(0)] ?? "no numbers that we know: write the file again"}`,
    );
  return { type, shape, isFortran: order === "True", isBigEndian: descr.startsWith(">") };
}

/** Also checks that the file has all of its items. More may follow them, as after two `np.save`s to one file. */
export async function readHeader(disk: Disk): Promise<Header> {
  const refuse: (problem: string) => never = (problem) => {
    throw new MpiError("MPI_ERR_BAD_FILE", `${disk.path} ${problem}`);
  };
  const size = await disk.size();
  const need = (bytes: number, what: string): void => {
    if (size < bytes)
      refuse(`is truncated: it has ${size} bytes, but ${what} needs ${bytes}. Write or copy it again`);
  };
  const read = async (start: number, end: number): Promise<Buffer> => {
    const bytes = Buffer.alloc(Math.min(end, size, MOST_READ_BYTES) - start);
    await disk.read(bytes, 0, bytes.length, start);
    return bytes;
  };

  const prefix = await read(0, 12);
  const magic = prefix.toString("latin1", 0, MAGIC.length);
  if (magic.startsWith("PK")) refuse("is a .npz archive: unzip it, and read one of its .npy files");
  if (!MAGIC.startsWith(magic)) refuse("is not a .npy file: write it with `np.save` or writeArray");
  need(12, "a header");
  const version = prefix[6]!;
  if (version < 1 || version > 3)
    refuse(
      `has the .npy version ${version}.${prefix[7]!}, but only 1 to 3 are known: save it in one of those`,
    );
  const textStart = version === 1 ? 10 : 12;
  const dataStart = textStart + prefix.readUIntLE(8, textStart - 8);
  need(dataStart, "its header");
  // Version 3 is in UTF-8, which differs from Latin-1 only in the names of a record's fields.
  const header = { ...parseDict((await read(textStart, dataStart)).toString("latin1"), refuse), dataStart };
  need(
    dataStart + dataBytes(header),
    `an array of ${header.type.name} of shape [${header.shape.join(", ")}]`,
  );
  return header;
}
