import { ELEMENT_TYPES } from "../../lib/element-types";

/** The element types that this Node has arrays of. */
export const NATIVE_TYPES = ELEMENT_TYPES.filter(({ name }) => name in globalThis);
