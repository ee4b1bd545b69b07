import { MpiError } from "./errors";

/** Programs run with their types unchecked, so a misspelt option would otherwise read as its default. */
export class OptionNames {
  readonly #names: readonly string[];
  readonly #accepted: ReadonlySet<string>;

  /** `tolerated` are fields of results, which may serve as options, as a probe's does for `recv`. */
  constructor(names: readonly string[], tolerated: readonly string[] = []) {
    this.#names = names;
    this.#accepted = new Set([...names, ...tolerated]);
  }

  findUnknown(options: object | undefined): string | undefined {
    for (const name in options) if (!this.#accepted.has(name) && isLiteral(options)) return name;
    return undefined;
  }

  check(call: string, options: object | undefined): void {
    const name = this.findUnknown(options);
    if (name === undefined) return;
    const known = this.#names.map((known) => `\`${known}\``).join(", ");
    throw new MpiError("MPI_ERR_ARG", `${call} has no option \`${name}\`: choose from ${known}`);
  }
}

/** An instance has fields of its own business: a grid, for one, serves as the options of `createCart`. */
function isLiteral(options: object): boolean {
  const prototype: unknown = Object.getPrototypeOf(options);
  return prototype === null || Object.getPrototypeOf(prototype) === null;
}
