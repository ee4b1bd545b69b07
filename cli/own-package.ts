import { readFileSync } from "node:fs";
import { dirname, join } from "node:path";

// The package's own name finds it from the sources and from dist/ alike.
export const OWN_MANIFEST = require.resolve("rankwire/package.json");

/** The compiled library of the copy that is running. */
export const OWN_LIBRARY = join(dirname(OWN_MANIFEST), "dist", "rankwire.js");

export function ownVersion(): string {
  return (JSON.parse(readFileSync(OWN_MANIFEST, "utf8")) as { version: string }).version;
}
