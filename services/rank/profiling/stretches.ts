import type { Shares } from "../tracing/time-account";
import type { Stretch } from "./format";

/** A job shares out this many, within the bounds for one rank. */
const STRETCHES = { job: 16_000, fewest: 64, most: 2000 };
const FIRST_GRAIN_MS = 0.01;

const lengthOf = ({ computeMs, waitMs, transferMs }: Shares): number => computeMs + waitMs + transferMs;

/** A rank's timeline, of bounded size. Short neighbours are summed up, ever more coarsely, and long calls stay apart. */
export class Stretches {
  list: Stretch[] = [];
  readonly #limit: number;
  #grainMs = 0;

  constructor(size: number) {
    this.#limit = Math.max(STRETCHES.fewest, Math.min(STRETCHES.most, Math.floor(STRETCHES.job / size)));
  }

  add(stretch: Stretch): void {
    this.#append(stretch);
    while (this.list.length > this.#limit) {
      const finer = this.list;
      this.list = [];
      this.#grainMs = 2 * this.#grainMs || FIRST_GRAIN_MS;
      for (const each of finer) this.#append(each);
    }
  }

  #append(stretch: Stretch): void {
    const last = this.list.at(-1);
    if (last === undefined || lengthOf(last) + lengthOf(stretch) > this.#grainMs)
      return void this.list.push(stretch);
    last.computeMs += stretch.computeMs;
    last.waitMs += stretch.waitMs;
    last.transferMs += stretch.transferMs;
    last.calls += stretch.calls;
    last.site = stretch.site;
    last.latecomer = stretch.latecomer;
  }
}
