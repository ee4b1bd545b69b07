export { MpiError, type MpiErrorCode } from "./lib/errors";
export {
  datatype,
  type Datatype,
  isView,
  type Placement,
  type StructField,
  type View,
} from "./lib/datatypes";
