import { contiguous, indexed, resized, subarray, vector } from "./constructors";
import { darray } from "./darray";
import { struct } from "./struct";

export { type Datatype, isDatatype, type Placement } from "./datatype";
export type { Distribution } from "./darray";
export type { StructField } from "./struct";
export { isView, type View } from "./view";
export type { Run } from "./walk";

/** MPI's derived datatypes. Make one here, then lay it over an array with `over`. */
export const datatype = Object.freeze({ contiguous, vector, indexed, subarray, darray, struct, resized });
