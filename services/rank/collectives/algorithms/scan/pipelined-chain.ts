// Segments pass from each rank to the next, which adds its own share and passes them on while more arrive. Every
// rank sends and combines the array once. For large arrays and built-in operators.
// Cost, with segments of m bytes: (p - 1)(α + mβ + mγ) + nβ + nγ.
// Source: Sanders and Träff (2006).
import { copyElements, type TypedArray } from "../../../../../lib/element-types";
import { type Algorithm, asArray, needsDivisible } from "../../algorithm";
import type { ArrayAccumulator } from "../../data/accumulator";
import { Span } from "../../data/cargo";
import { pipeline } from "../../phases/pipeline";
import type { Team } from "../../team";

const SEGMENTS_IN_FLIGHT = 4;

async function passInclusive(team: Team, segment: ArrayAccumulator): Promise<void> {
  if (team.rank > 0) await team.recv(team.rank - 1, segment.combining(true));
  if (team.rank + 1 < team.size) await team.send(team.rank + 1, segment.payload);
  segment.settle();
}

/** What arrives is the result, and what leaves is that with this rank's share, which `carry` holds meanwhile. */
async function passExclusive(team: Team, segment: ArrayAccumulator, carry: TypedArray): Promise<void> {
  const { output, payload, reduction } = segment;
  if (team.rank === 0) return team.send(1, payload);
  if (team.rank + 1 === team.size) return team.recv(team.rank - 1, segment.replacing());
  const inPlace = payload.data === output;
  if (inPlace) copyElements(output, carry);
  await team.recv(team.rank - 1, new Span({ type: payload.type, data: output }));
  reduction.kernel(carry, output, inPlace ? carry : payload.data);
  await team.send(team.rank + 1, { type: payload.type, data: carry });
}

export const pipelinedChain: Algorithm<"scan"> = {
  name: "pipelined-chain",
  summary: "in segments, from each rank to the next",
  cannotServe: needsDivisible,
  async run(team, partial, exclusive) {
    const whole = asArray(partial);
    const carries: TypedArray[] = [];
    await pipeline(team, whole, SEGMENTS_IN_FLIGHT, (lane, segment, index) => {
      if (!exclusive) return passInclusive(lane, segment);
      const carry = (carries[index] ??= whole.reduction.scratch.like(segment.output));
      return passExclusive(lane, segment, carry.subarray(0, segment.output.length));
    });
    whole.assembled();
  },
};
