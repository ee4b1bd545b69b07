// MPI's file view: copies of a datatype, one after another from a displacement, which select what a call can reach.
import { type Destination, toPayload } from "../datatypes/payloads";
import { isDatatype, isView } from "../datatypes";
import { Description } from "../datatypes/description";
import { block, type Layout, repeat, scaled } from "../datatypes/layout";
import { describeValue } from "../../../lib/describe-value";
import {
  ELEMENT_TYPES,
  type ElementType,
  elementTypeOf,
  elementTypeOfClass,
  isTypedArray,
  type TypedArray,
} from "../../../lib/element-types";
import { MpiError } from "../../../lib/errors";
import { allocatePayload } from "../../../lib/payload";
import { ascends, Selection, type FileAccess } from "./selection";

/** Any two positions below this still add exactly. */
export const MAX_FILE_BYTES = 2 ** 52;

const BYTE = ELEMENT_TYPES[0]!;

/** What a read gives. */
export interface FileData<A extends TypedArray = TypedArray> {
  /** The elements. With `into`, that array or its filled prefix, or a view's whole array. */
  data: A;
  /** MPI_Get_count: how many elements were read, which is fewer than asked for where the file ends. */
  count: number;
}

/** A read whose arguments are checked. It begins once the size of the file is known. */
export type ReadPlan = (fileBytes: number) => FileAccess & { result(): FileData };

export class ViewOfFile {
  /** Every byte of the file. It takes arrays of any type. */
  static readonly WHOLE = new ViewOfFile(undefined, 0, block(1), 1);

  readonly #type: ElementType | undefined;
  /** These three are in bytes. */
  readonly #displacement: number;
  readonly #tile: Layout;
  readonly #extent: number;

  private constructor(type: ElementType | undefined, displacement: number, tile: Layout, extent: number) {
    this.#type = type;
    this.#displacement = displacement;
    this.#tile = tile;
    this.#extent = extent;
  }

  static from(options: unknown): ViewOfFile {
    const given: Description = new Description("view", options, ["type", "displacement", "datatype"]);
    const [type, datatype] = [elementTypeOfClass(given.get("type")), given.get("datatype")];
    const displacement = given.count("displacement", 0);
    const refuse = (problem: string): never => given.refuse(problem, "MPI_ERR_TYPE");
    if (type === undefined)
      return refuse(
        `\`type\` must be a typed array's class, such as Float64Array, not ${describeValue(given.get("type"))}`,
      );
    if (datatype === undefined) return new ViewOfFile(type, displacement, block(type.bytes), type.bytes);
    if (!isDatatype(datatype))
      return refuse(`\`datatype\` must be a datatype, not ${describeValue(datatype)}`);
    const { layout, alignmentBytes } = datatype.definition;
    if (alignmentBytes > 0 && type !== BYTE) refuse("a struct lies over bytes: pass Uint8Array as `type`");
    if (layout.low < 0 || !ascends(repeat(layout, 2, datatype.extent))) {
      refuse(
        "the datatype must select rising positions from 0 on, also from one copy to the next: " +
          "sort its displacements, and reorder the data in memory instead",
      );
    }
    return new ViewOfFile(type, displacement, scaled(layout, type.bytes), datatype.extent * type.bytes);
  }

  /** A view in memory is packed now, and a typed array is lent. */
  planWrite(call: string, source: unknown, options: unknown): FileAccess {
    const given = new Description(call, options ?? {}, ["offset", "signal"]);
    this.#checkElements(given, "the data", source);
    const { data } = toPayload(source);
    return { selection: this.#select(given.count("offset", 0), data.byteLength), data };
  }

  planRead(call: string, options: unknown): ReadPlan {
    const given = new Description(call, options ?? {}, ["offset", "count", "into", "signal"]);
    const into = given.get("into") as Destination | undefined;
    const type = into === undefined ? (this.#type ?? BYTE) : this.#checkElements(given, "`into`", into);
    if (isView(into)) into.checkReceivable();
    const offset = given.count("offset", 0);
    const count = given.get("count") === undefined ? into?.length : given.count("count");
    if (into !== undefined && count! > into.length)
      given.refuse(
        `\`count\` is ${count!}, but \`into\` holds ${into.length}: pass a longer array`,
        "MPI_ERR_TRUNCATE",
      );
    const asked = count === undefined ? undefined : this.#select(offset, count * type.bytes);

    return (fileBytes) => {
      const wanted =
        asked ?? this.#select(offset, Math.max(this.#bytesInCopiesUpTo(fileBytes) - offset * type.bytes, 0));
      const length = Math.floor(wanted.countBefore(fileBytes) / type.bytes);
      let data: TypedArray;
      if (isTypedArray(into)) data = length === into.length ? into : into.subarray(0, length);
      else data = allocatePayload(type.id, length * type.bytes);
      const result = (): FileData => {
        if (!isView(into)) return { data, count: length };
        into.unpack(data);
        return { data: into.array, count: length };
      };
      return { selection: wanted.prefix(data.byteLength), data, result };
    };
  }

  #checkElements(given: Description, what: string, value: unknown): ElementType {
    const array = isView(value) ? value.array : value;
    if (!isTypedArray(array))
      given.refuse(
        `${what} must be a typed array or a datatype's view, not ${describeValue(value)}`,
        "MPI_ERR_BUFFER",
      );
    const type = elementTypeOf(array);
    if (type === (this.#type ?? type)) return type;
    given.refuse(
      `${what} is a ${type.name}, but the file's view is of ${this.#type!.name}: use one type`,
      "MPI_ERR_TYPE",
    );
  }

  /** What the copies select that begin before `position`. */
  #bytesInCopiesUpTo(position: number): number {
    const { size } = this.#tile;
    return size === 0 ? 0 : size * Math.ceil((position - this.#displacement) / this.#extent);
  }

  #select(offset: number, byteLength: number): Selection {
    if (byteLength === 0) return new Selection(block(0), 0);
    if (this.#tile.size === 0)
      throw new MpiError(
        "MPI_ERR_COUNT",
        "the file's view selects nothing: read or write 0 elements through it",
      );
    const skipped = offset * (this.#type ?? BYTE).bytes;
    const layout = repeat(this.#tile, Math.ceil((skipped + byteLength) / this.#tile.size), this.#extent);
    if (this.#displacement + layout.high > MAX_FILE_BYTES)
      throw new MpiError(
        "MPI_ERR_ARG",
        "the call reaches beyond byte 2^52 of the file: check `offset` and the view",
      );
    return new Selection(layout, this.#displacement, skipped, byteLength);
  }
}
