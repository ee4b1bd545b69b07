// Takes ranks that wait to join the job into a sweep. The root grows alone, so no worker has to stop for it.
import type { Communicator } from "../../api/communicators/communicator";
import { channelOf } from "../../api/communicators/state";

/** What every rank of a map asks for first. A sweep needs none of the ranks that a fault-tolerant job has lost. */
export function survivorsOf(world: Communicator, signal?: AbortSignal): Promise<Communicator> {
  return channelOf(world).endpoint.roster.faultTolerant ? world.shrink({ signal }) : world.dup({ signal });
}

export class Recruiter {
  readonly #own: Communicator;
  readonly #onTeam: (team: Communicator) => void;
  readonly #teams: Communicator[] = [];
  readonly #stopListening: () => void;
  #recruiting: Promise<void> | undefined;

  /** `onTeam` gets the root and the newcomers, once those have called parallelMap. */
  constructor(own: Communicator, onTeam: (team: Communicator) => void, onError: (error: unknown) => void) {
    this.#own = own;
    this.#onTeam = onTeam;
    this.#stopListening = channelOf(own).endpoint.coordinator.whileNewcomersWait(() => {
      this.#recruiting ??= this.#recruit()
        .catch(onError)
        .finally(() => (this.#recruiting = undefined));
    });
  }

  /** Resolves once the ranks that are half taken in have reached `onTeam`. */
  async stop(): Promise<void> {
    this.#stopListening();
    await this.#recruiting;
  }

  freeTeams(): void {
    for (const team of this.#teams) team.free();
  }

  async #recruit(): Promise<void> {
    using alone = await this.#own.self.dup();
    using grown = await alone.grow();
    const team = await survivorsOf(grown);
    team.name = this.#own.name;
    channelOf(team).pattern = channelOf(this.#own).pattern;
    this.#teams.push(team);
    // Another sweep may have taken them, or they have died.
    if (team.size > 1) this.#onTeam(team);
  }
}
