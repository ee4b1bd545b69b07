import { findSourceMap } from "node:module";
import { pathOf } from "../../../lib/program-line";

export interface SourcePlace {
  readonly path: string;
  /** Both count from 0. */
  readonly line: number;
  readonly column: number;
}

/** Where a place in a script that V8 runs lies in the user's source. */
export function sourcePlace(url: string, line: number, column: number): SourcePlace {
  const map = findSourceMap(url);
  const entry = map?.findEntry(line, column);
  if (entry && "originalSource" in entry)
    return { path: pathOf(entry.originalSource), line: entry.originalLine, column: entry.originalColumn };
  // A bundle's own top level has no entry, and its last source is the main file.
  const main = map?.payload.sources.at(-1);
  return main === undefined
    ? { path: pathOf(url), line, column }
    : { path: pathOf(main), line: 0, column: 0 };
}
