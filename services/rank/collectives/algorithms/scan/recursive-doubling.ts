// In round k a rank sends its partial result 2^k ranks ahead, and puts what comes from as far behind on the left. An
// exclusive scan first shifts the inputs up by one rank, and is then the same scan without rank 0. Serves every call.
// Cost: ⌈log p⌉ (α + nβ + nγ), and up to α + nβ more if exclusive.
// Source: Hillis and Steele (1986).
import type { Algorithm } from "../../algorithm";

export const recursiveDoubling: Algorithm<"scan"> = {
  name: "recursive-doubling",
  summary: "each rank sends its partial result 1, 2, 4, … ranks ahead",
  async run(team, partial, exclusive) {
    const { rank, size } = team;
    const first = exclusive ? 1 : 0;
    if (exclusive) {
      const sent = rank + 1 < size ? team.send(rank + 1, partial.payload) : undefined;
      if (rank > 0) await team.recv(rank - 1, partial.replacing(sent !== undefined));
      await sent;
    }
    for (let distance = 1; rank >= first && distance < size - first; distance *= 2) {
      const sent = rank + distance < size ? team.send(rank + distance, partial.payload) : undefined;
      if (rank - distance >= first)
        await team.recv(rank - distance, partial.combining(true, sent !== undefined));
      await sent;
    }
  },
};
