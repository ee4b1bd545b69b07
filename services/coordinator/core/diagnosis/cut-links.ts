import type { Scene } from "./scene";
import { framesInFlight, type Shortfall } from "./wait-graph";

interface CutLink extends Shortfall {
  /** The end that more of the stalled links have in common. */
  readonly suspect: number;
}

/** Finds pairs of ranks that both answer the coordinator, while frames between them stand still. */
export class CutLinks {
  #rounds = new Map<string, number>();

  /** Call it once a round. */
  update(scene: Scene, limitRounds: number): CutLink | undefined {
    const stalled = framesInFlight(scene);
    const keyOf = ({ sender, receiver, received }: Shortfall): string => `${sender}>${receiver}@${received}`;
    this.#rounds = new Map(stalled.map((link) => [keyOf(link), (this.#rounds.get(keyOf(link)) ?? 0) + 1]));
    const cut = stalled.find((link) => this.#rounds.get(keyOf(link))! >= limitRounds);
    if (cut === undefined) return undefined;
    const share = (rank: number): number =>
      stalled.filter(({ sender, receiver }) => sender === rank || receiver === rank).length;
    return { ...cut, suspect: share(cut.receiver) > share(cut.sender) ? cut.receiver : cut.sender };
  }
}
