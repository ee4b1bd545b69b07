import type { Neighbourhood } from "./neighbourhood";

export function volumeOf(dims: readonly number[]): number {
  return dims.reduce((product, extent) => product * extent, 1);
}

/** Ranks on a Cartesian grid, in row-major order: the last coordinate changes fastest. */
export class Grid {
  readonly dims: readonly number[];
  readonly periodic: readonly boolean[];
  readonly size: number;

  constructor(dims: readonly number[], periodic: readonly boolean[]) {
    this.dims = Object.freeze([...dims]);
    this.periodic = Object.freeze([...periodic]);
    this.size = volumeOf(dims);
  }

  coordsOf(rank: number): number[] {
    let stride = this.size;
    return this.dims.map((extent) => Math.floor(rank / (stride /= extent)) % extent);
  }

  /** Periodic dimensions wrap. Null beyond the edge of another. */
  rankAt(coords: readonly number[]): number | null {
    let rank = 0;
    for (const [dimension, extent] of this.dims.entries()) {
      const wrapped = ((coords[dimension]! % extent) + extent) % extent;
      if (wrapped !== coords[dimension] && !this.periodic[dimension]) return null;
      rank = rank * extent + wrapped;
    }
    return rank;
  }

  moved(rank: number, dimension: number, steps: number): number | null {
    const coords = this.coordsOf(rank);
    coords[dimension]! += steps;
    return this.rankAt(coords);
  }

  /** For each dimension, the rank one step down and then the rank one step up. */
  neighbourhoodOf(rank: number): Neighbourhood {
    const ranks = Object.freeze(
      this.dims.flatMap((_, dimension) => [this.moved(rank, dimension, -1), this.moved(rank, dimension, 1)]),
    );
    return { sources: ranks, destinations: ranks, opposed: true };
  }

  /** The grid of the dimensions to `keep` that goes through `rank`, and its ranks in this grid. */
  slice(rank: number, keep: readonly boolean[]): { grid: Grid; ranks: number[] } {
    const kept = (_: unknown, dimension: number): boolean => keep[dimension]!;
    const coords = this.coordsOf(rank);
    let ranks = [0];
    for (const [dimension, extent] of this.dims.entries()) {
      const places = keep[dimension] ? [...Array(extent).keys()] : [coords[dimension]!];
      ranks = ranks.flatMap((outer) => places.map((place) => outer * extent + place));
    }
    return { grid: new Grid(this.dims.filter(kept), this.periodic.filter(kept)), ranks };
  }

  /** Such as "2 × 3 (periodic)". */
  toString(): string {
    const extents = this.dims.map((extent, index) => `${extent}${this.periodic[index] ? " (periodic)" : ""}`);
    return extents.join(" × ") || "no dimensions";
  }
}
