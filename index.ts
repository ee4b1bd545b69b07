export { MpiError, type MpiErrorCode } from "./lib/errors";
