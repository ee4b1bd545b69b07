import { existsSync, readFileSync } from "node:fs";
import { pathOf } from "../../../lib/program-line";

/** What stands before the function in `const step = __name(() => …, "step")`. */
const WRAPPER = /([\p{ID_Continue}$#]+)(?: =|:) (?:\/\* @__PURE__ \*\/ )?__name\([^()]*$/u;
const WRAPPER_LENGTH = 200;

/** The compiler wraps each `const step = () => …` in a call that names it, and V8's profiler then sees no name. */
export class WrappedNames {
  readonly #lines = new Map<string, string[]>();

  /** Of the function that starts at this place of a compiled script. Empty if it has none. */
  at(url: string, line: number, column: number): string {
    if (!this.#lines.has(url)) {
      const path = pathOf(url);
      this.#lines.set(url, existsSync(path) ? readFileSync(path, "utf8").split("\n") : []);
    }
    const before = this.#lines.get(url)![line]?.slice(Math.max(0, column - WRAPPER_LENGTH), column);
    return WRAPPER.exec(before ?? "")?.[1] ?? "";
  }
}
