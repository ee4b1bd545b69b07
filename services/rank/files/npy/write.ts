import { agreedError, checkAllSame } from "../../errors/all-or-none";
import { toPayload } from "../../datatypes/payloads";
import { isView } from "../../datatypes";
import { Description } from "../../datatypes/description";
import { describeValue } from "../../../../lib/describe-value";
import { elementTypeOf, isTypedArray, type TypedArray } from "../../../../lib/element-types";
import type { FileCall } from "../collective-call";
import { checkRegular, Disk } from "../disk";
import { writeOutput } from "../output-file";
import { Selection } from "../selection";
import { writeTogether } from "../two-phase";
import { MAX_FILE_BYTES } from "../view";
import { type Box, boxIn, checkApart, firstGap, layoutOfBox, listed } from "./boxes";
import { NUMPY_TYPES, type NumpyType } from "./dtypes";
import { dataBytes, formatHeader, MOST_DIMENSIONS, product } from "./header";

function typeOf(given: Description, data: TypedArray): NumpyType {
  const array = elementTypeOf(data).name.replace("Clamped", "");
  const fitting = NUMPY_TYPES.filter(({ storage }) => storage.name === array);
  const dtype = given.get("dtype");
  const type = dtype === undefined ? fitting[0] : fitting.find(({ name }) => name === dtype);
  if (type === undefined) {
    const names = fitting.map(({ name }) => `"${name}"`).join(" or ");
    given.refuse(`the \`dtype\` of a ${array} must be ${names}, not ${describeValue(dtype)}`, "MPI_ERR_TYPE");
  }
  if (type.name === "bool" && (data as Uint8Array).some((byte) => byte > 1))
    given.refuse("a bool must be 0 or 1: convert the block, or leave out `dtype`", "MPI_ERR_TYPE");
  return type;
}

async function checkTiling(
  { rank, together }: FileCall,
  shape: readonly number[],
  own: Box | undefined,
): Promise<void> {
  const boxes = await together(() => own);
  await together(() => own && checkApart(boxes, rank));
  const gap = firstGap(
    shape,
    boxes.filter((box) => box !== undefined),
  );
  if (gap === undefined) return;
  throw agreedError(
    "MPI_ERR_ARG",
    `the blocks leave a gap in the shape ${listed(shape)}, as no rank has the element ${listed(gap)}: give each element to one rank`,
  );
}

export function prepareWriteArray(
  path: string,
  block: unknown,
  options: unknown,
): (call: FileCall) => Promise<void> {
  const given: Description = new Description("writeArray", options, [
    "shape",
    "start",
    "subshape",
    "dtype",
    "signal",
  ]);
  if (!isTypedArray(block) && !isView(block))
    given.refuse(
      `the block must be a typed array or a datatype's view, not ${describeValue(block)}`,
      "MPI_ERR_TYPE",
    );
  const { data } = toPayload(block);
  const type = typeOf(given, data);
  const shape = given.list("shape", "counts");
  if (shape.length > MOST_DIMENSIONS)
    given.refuse(
      `\`shape\` may have up to ${MOST_DIMENSIONS} dimensions, not ${shape.length}`,
      "MPI_ERR_DIMS",
    );
  if (dataBytes({ type, shape }) > MAX_FILE_BYTES)
    given.refuse(`the shape ${listed(shape)} takes more than 2^52 bytes`);
  // An empty block needs no box, and in an array of no dimensions it could have none.
  const isAbsent = data.length === 0 && (given.get("subshape") === undefined || shape.length === 0);
  const box = isAbsent ? undefined : boxIn(given)(shape);
  const length = box ? product(box.subshape) * type.width : 0;
  if (data.length !== length) {
    given.refuse(
      `the block has ${data.length} elements, but a box of ${listed(box!.subshape)} of ${type.name} has ${length}: ` +
        "correct `subshape`, or for complex numbers pass `dtype`",
      "MPI_ERR_COUNT",
    );
  }

  return async (call) => {
    const { rank, together } = call;
    const intended = await together(async () => {
      // Only a regular file takes writes at offsets, and the opening of a named pipe would wait for its other end.
      if (rank === 0) await checkRegular(path);
      return `${type.name} ${listed(shape)} in ${path}`;
    });
    checkAllSame("the array to write", intended);
    await checkTiling(call, shape, length > 0 ? box : undefined);
    const header = formatHeader(type, shape);
    const layout = layoutOfBox(shape, box ?? { start: [], subshape: [0] }, type.width * type.storage.bytes);
    await writeOutput(call, path, false, async (file, output) => {
      const disk = new Disk(file, path);
      await writeTogether(call, disk, { selection: new Selection(layout, header.length), data });
      await together(async () => {
        // Last, so that a half-written file is not taken for an array.
        if (rank === 0) await disk.write(header, 0, header.length, 0);
        // Otherwise a loss of power could keep the renaming, and lose both the old data and the new.
        if (output.replaces) await file.datasync();
      });
      return header.length + dataBytes({ type, shape });
    });
  };
}
