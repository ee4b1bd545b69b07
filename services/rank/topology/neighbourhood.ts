/** Whom one rank hears from and speaks to in a neighbour collective, block by block. `null` is an open edge. */
export interface Neighbourhood {
  readonly sources: readonly (number | null)[];
  readonly destinations: readonly (number | null)[];
  /**
   * Blocks between two ranks pair up in their order, unless this is set: then sent block s lands in block
   * s XOR 1. That matters on a grid when both neighbours in a dimension are one rank.
   */
  readonly opposed: boolean;
}
