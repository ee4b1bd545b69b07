// Plain values as bytes. format.ts describes the encoding.
export { decodeValue } from "./decode";
export { encodeValue } from "./encode";
