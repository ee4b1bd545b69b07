import { describeValue } from "../describe-value";
import { MpiError, messageOf } from "../errors";

const SHOWN_STEPS = 12;

/** Why a value cannot be sent. It gathers the path as it unwinds, so that success pays nothing for paths. */
export class Refusal extends Error {
  readonly #stepsOutward: string[] = [];

  static of(value: unknown): Refusal {
    const advice =
      typeof value !== "object"
        ? "leave it out, or send a name for it"
        : value instanceof Error
          ? "send a built-in Error with its message and fields"
          : "send its contents as a plain object, array or typed array";
    return new Refusal(`is ${describeValue(value)}, which would not arrive as it was sent: ${advice}`);
  }

  /** What to throw on, when `thrown` came from below `step`. */
  static below(step: string, thrown: unknown): Error {
    if (thrown instanceof MpiError) return thrown;
    const refusal =
      thrown instanceof Refusal
        ? thrown
        : new Refusal(`could not be read: ${messageOf(thrown)}`, { cause: thrown });
    refusal.#stepsOutward.push(step);
    return refusal;
  }

  toMpiError(): MpiError {
    const steps = this.#stepsOutward.toReversed();
    if (steps.length > 2 * SHOWN_STEPS) steps.splice(SHOWN_STEPS, steps.length - 2 * SHOWN_STEPS, "…");
    const options = "cause" in this ? { cause: this.cause } : undefined;
    return new MpiError("MPI_ERR_TYPE", `${steps.join("")} ${this.message}`, options);
  }
}

/** A property access as a program would write it. */
export function stepTo(key: string): string {
  if (/^[A-Za-z_$][\w$]*$/.test(key)) return `.${key}`;
  return `[${/^(0|[1-9]\d*)$/.test(key) ? key : describeValue(key)}]`;
}
