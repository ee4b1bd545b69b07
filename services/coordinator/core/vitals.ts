import type { Pulse, Snapshot, Stack } from "../../../proto/generated/rankwire/internal/v1/diagnosis";
import { isPassive } from "./diagnosis/wait-graph";

/**
 * What the coordinator knows of one rank. Time is counted in polling rounds and not read from a clock, so that a
 * coordinator that was suspended itself blames nobody when it wakes.
 */
export class Vitals {
  /** The round in which the rank, or its lease thread, was last heard. */
  heardRound = 0;
  /** The round in which it last showed progress. */
  activeRound = 0;
  busy = 0;
  recent: readonly string[] = [];
  /** Where it has been seen to compute, since its last answer. */
  stack: Stack | undefined;
  /** The round of the poll that is not answered yet. */
  #askedRound: number | undefined;
  #answeredRound = -1;
  #last: Pulse | undefined;
  #isSteady = false;
  #isDisturbed = false;

  /** False if the rank still owes an answer. */
  ask(round: number): boolean {
    if (this.#askedRound !== undefined) return false;
    this.#askedRound = round;
    this.#isDisturbed = false;
    return true;
  }

  /** An event is on its way to the rank, so its answer may be out of date. */
  disturb(): void {
    this.#isDisturbed = true;
  }

  onPulse(round: number, pulse: Pulse): void {
    if (this.#askedRound === undefined) return;
    const before = this.#last;
    const isUnchanged = before?.activity === pulse.activity;
    this.#isSteady = isUnchanged && before.snapshot !== undefined && isPassive(before.snapshot);
    if (!isUnchanged) this.activeRound = round;
    this.heardRound = round;
    this.busy = pulse.busy;
    this.stack = undefined;
    this.recent = pulse.snapshot?.recent ?? this.recent;
    this.#answeredRound = this.#askedRound;
    this.#askedRound = undefined;
    this.#last = pulse;
  }

  /** For how many rounds the rank has owed an answer, at the end of `round`. */
  overdueRounds(round: number): number {
    return this.#askedRound === undefined ? 0 : round + 1 - this.#askedRound;
  }

  /** Only if it answers the poll of this very round. */
  snapshotOf(round: number): Snapshot | undefined {
    return this.#answeredRound === round ? this.#last?.snapshot : undefined;
  }

  /**
   * The rank was at rest from before this round's poll until after it. Ranks of which that holds were all at rest
   * at one moment, so their snapshots fit together.
   */
  get isSteady(): boolean {
    return this.#isSteady && !this.#isDisturbed;
  }
}
