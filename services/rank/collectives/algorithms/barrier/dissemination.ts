// In round k every rank signals the rank 2^k ahead, and so has heard, at first or second hand, from the 2^(k+1) - 1
// ranks behind it. Serves every communicator.
// Cost: ⌈log p⌉ α.
// Source: Hensgen, Finkel and Manber (1988).
import type { Algorithm } from "../../algorithm";
import { NOTHING } from "../../data/cargo";

export const dissemination: Algorithm<"barrier"> = {
  name: "dissemination",
  summary: "every rank signals the rank 1, 2, 4, … ahead",
  async run(team) {
    const { rank, size } = team;
    for (let distance = 1; distance < size; distance *= 2) {
      await team.exchange(
        (rank + distance) % size,
        NOTHING.payload,
        (rank - distance + size) % size,
        NOTHING,
      );
    }
  },
};
