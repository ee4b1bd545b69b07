import { describeValue } from "../../../lib/describe-value";
import { elementTypeOfClass, type TypedArrayConstructor } from "../../../lib/element-types";
import { innerOf, joined, repeated } from "./compose";
import { Datatype, type Definition, isDatatype } from "./datatype";
import { Description, isRecord } from "./description";
import { scaled } from "./layout";

/** One field of a struct. */
export interface StructField {
  /** A typed array's class, such as `Float64Array`, or a datatype that is or holds a struct. */
  type: TypedArrayConstructor | Datatype;
  /** In bytes from the record's start. It may be negative. */
  offset: number;
  /** How many in a row. The default is 1. */
  count?: number;
  /** A pattern of elements of that class, in place of a single one. */
  of?: Datatype;
}

/**
 * MPI_Type_create_struct: named fields of a record of bytes, which travel in the order given, without padding.
 * `extent` is the record's size; by default it is the fields' span, rounded up to the widest element as in C.
 */
export function struct(options: { fields: Record<string, StructField>; extent?: number }): Datatype {
  const given: Description = new Description("datatype.struct", options, ["fields", "extent"]);
  const fields = given.get("fields");
  if (!isRecord(fields)) given.refuse(`\`fields\` must map names to fields, not be ${describeValue(fields)}`);
  const parts: Definition[] = [];
  const offsets: number[] = [];
  let [alignmentBytes, nesting] = [1, 1];
  for (const [name, value] of Object.entries(fields)) {
    const call = `datatype.struct, field ${describeValue(name)}`;
    const field = new Description(call, value, ["type", "offset", "count", "of"]);
    const part = repeated(itemOf(field), field.count("count", 1));
    parts.push(part);
    offsets.push(field.integer("offset"));
    alignmentBytes = Math.max(alignmentBytes, part.alignmentBytes);
    nesting = Math.max(nesting, part.nesting);
  }
  const { layout, lowerBound, extent } = joined(parts, offsets);
  const bounds =
    given.get("extent") === undefined
      ? { lowerBound, extent: extent < 0 ? extent : Math.ceil(extent / alignmentBytes) * alignmentBytes }
      : { lowerBound: 0, extent: given.integer("extent") };
  return new Datatype({ layout, ...bounds, alignmentBytes, nesting });
}

/** One item of a field, measured in bytes. */
function itemOf(field: Description): Definition {
  const type = field.get("type");
  if (isDatatype(type) && type.definition.alignmentBytes > 0 && field.get("of") === undefined) {
    return innerOf(field, "type");
  }
  const bytes = elementTypeOfClass(type)?.bytes;
  const of = innerOf(field);
  if (bytes === undefined || of.alignmentBytes > 0) {
    field.refuse(
      "`type` must be a struct, or a class such as Float64Array, for which `of` may give a pattern of elements",
      "MPI_ERR_TYPE",
    );
  }
  return {
    layout: scaled(of.layout, bytes),
    lowerBound: of.lowerBound * bytes,
    extent: of.extent * bytes,
    alignmentBytes: bytes,
    nesting: of.nesting,
  };
}
