// MPI's definition, word for word: a reduce to rank 0, then a scatter. The only way for a function, which must see
// whole arrays. Serves every call.
// Cost: ⌈log p⌉ (2α + nβ + nγ) + nβ.
// Source: the MPI Forum (2023), section 6.10.
import { copyElements, elementTypeOf } from "../../../../../lib/element-types";
import { MpiError } from "../../../../../lib/errors";
import { type Payload, storageOf, VALUE_TYPE, wireTypeName } from "../../../../../lib/payload";
import type { Algorithm } from "../../algorithm";
import { checkPiece } from "../../data/cargo";
import { binomial as reduce } from "../reduce/binomial";
import { binomial as scatter } from "../scatter/binomial";

export const binomial: Algorithm<"reduceScatter"> = {
  name: "binomial",
  summary: "a binomial reduce, then a binomial scatter",
  async run(team, partial, offsets, result) {
    await reduce.run(team, partial, 0);
    const blocks: Payload[] = [];
    if (team.rank === 0) {
      const { type, data } = partial.payload;
      if (
        type === VALUE_TYPE ||
        storageOf(type) !== elementTypeOf(result) ||
        data.length !== offsets.at(-1)
      ) {
        const given = type === VALUE_TYPE ? "" : ` of ${data.length} elements`;
        throw new MpiError(
          "MPI_ERR_OP",
          `the operator of reduceScatter gave a ${wireTypeName(type)}${given}: it must give an array like its operands`,
        );
      }
      for (let rank = 0; rank < team.size; rank++) {
        blocks.push({ type, data: data.subarray(offsets[rank], offsets[rank + 1]) });
      }
    }
    const { data } = await scatter.run(team, blocks, 0, result);
    checkPiece(data.byteLength, result);
    if (data !== result) copyElements(data, result);
  },
};
