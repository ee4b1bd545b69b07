import type { Payload } from "../../../../lib/payload";
import { BlockSink, type Places } from "../data/blocks";
import type { Team } from "../team";

/**
 * Direct transfers between all pairs. In turn t a rank sends to the rank t ahead and receives from the rank t
 * behind, so that no rank is everyone's target at once, and only so many turns are in flight.
 * A block that is undefined is not sent. What comes from each rank that is `expected` is put in `received`.
 */
export async function exchangeStaggered(
  team: Team,
  blocks: readonly (Payload | undefined)[],
  expected: (source: number) => boolean,
  places: Places,
  received: Payload[],
): Promise<void> {
  const { rank, size } = team;
  let nextTurn = 1;
  const takeTurns = async (): Promise<void> => {
    while (nextTurn < size) {
      const to = (rank + nextTurn) % size;
      const from = (rank - nextTurn++ + size) % size;
      const block = blocks[to];
      const sent = block && team.send(to, block);
      if (expected(from)) received[from] = await team.recv(from, new BlockSink(places[from]));
      if (sent) await sent;
    }
  };
  const inFlight = Math.min(team.settings.transfersInFlight, size - 1);
  await (inFlight === 1 ? takeTurns() : Promise.all(Array.from({ length: inFlight }, takeTurns)));
}
