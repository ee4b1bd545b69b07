// The ring, in an order that keeps each node's ranks adjacent, so that one block enters and one leaves a node in each
// step however the ranks were dealt. For large arrays and built-in operators.
// Cost: as the ring's.
// Source: Patarasuk and Yuan (2009), and Faraj et al. (2009).
import { type Algorithm, needsDivisible, needsSharedNode } from "../../algorithm";
import { ringOf } from "../../shapes/layout";
import { ring } from "./ring";

export const rectangleRing: Algorithm<"allreduce"> = {
  name: "rectangle-ring",
  summary: "a reduce-scatter and an allgather on a ring with each node's ranks adjacent",
  unfitFor: needsSharedNode,
  cannotServe: needsDivisible,
  run: (team, partial) => ring.run(ringOf(team), partial),
};
