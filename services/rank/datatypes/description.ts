import { describeValue } from "../../../lib/describe-value";
import { isTypedArray } from "../../../lib/element-types";
import { MpiError, type MpiErrorCode } from "../../../lib/errors";

/** A caller's options object, which may hold anything. Errors name the call and the option. */
export class Description {
  readonly #call: string;
  readonly #options: Record<string, unknown>;

  constructor(call: string, options: unknown, names: readonly string[]) {
    this.#call = call;
    const shape = `{ ${names.join(", ")} }`;
    if (!isRecord(options)) this.refuse(`it takes ${shape}, not ${describeValue(options)}`);
    this.#options = options;
    const unknown = Object.keys(options).find((name) => !names.includes(name));
    if (unknown !== undefined) this.refuse(`${describeValue(unknown)} is not an option: it takes ${shape}`);
  }

  get(name: string): unknown {
    return this.#options[name];
  }

  /** An integer of either sign. Without a fallback it is required. */
  integer(name: string, fallback?: number): number {
    return this.#check(name, this.get(name) ?? fallback, true);
  }

  count(name: string, fallback?: number): number {
    return this.#check(name, this.get(name) ?? fallback, false);
  }

  flag(name: string, fallback: boolean): boolean {
    const value = this.get(name) ?? fallback;
    if (typeof value === "boolean") return value;
    this.refuse(`\`${name}\` must be true or false, not ${describeValue(value)}`);
  }

  /** A copy, so that the datatype does not change with the caller's list. */
  list(name: string, kind: "integers" | "counts"): number[] {
    const list = this.get(name);
    if (!Array.isArray(list) && !isTypedArray(list)) {
      this.refuse(`\`${name}\` must be a list of integers, not ${describeValue(list)}`);
    }
    const copy: number[] = [];
    for (const value of list) copy.push(this.#check(name, value, kind === "integers", copy.length));
    return copy;
  }

  refuse(problem: string, code: MpiErrorCode = "MPI_ERR_ARG"): never {
    throw new MpiError(code, `${this.#call}: ${problem}`);
  }

  #check(name: string, value: unknown, signed: boolean, index?: number): number {
    // Adding 0 turns -0 into 0.
    if (Number.isSafeInteger(value) && (signed || (value as number) >= 0)) return (value as number) + 0;
    const place = index === undefined ? name : `${name}[${index}]`;
    this.refuse(
      `\`${place}\` must be an integer${signed ? "" : " of 0 or more"}, not ${describeValue(value)}`,
      /^(count|blockLength)/.test(name) ? "MPI_ERR_COUNT" : "MPI_ERR_ARG",
    );
  }
}

export function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value) && !ArrayBuffer.isView(value);
}
