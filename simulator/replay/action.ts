import type { LineFields } from "./fields";
import type { Player } from "./player";

/** Does one line. It gives a promise if the rank must wait. */
export type Step = (player: Player) => Promise<unknown> | undefined;

export interface Action {
  /** The arguments, as error messages show them. */
  readonly usage: string;
  parse(fields: LineFields): Step;
}

/** By name, in lower case. */
export type Actions = Readonly<Record<string, Action>>;
