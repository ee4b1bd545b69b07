import { setTimeout as sleep } from "node:timers/promises";
import { programFramesIn, STACK_FRAMES } from "../../../lib/program-line";
import { evaluateIn } from "./interrupt";

/** Node maps an error's stack to the sources. */
const OWN_STACK = `(() => {
  const { stackTraceLimit } = Error;
  Error.stackTraceLimit = ${STACK_FRAMES};
  const error = new Error();
  Error.stackTraceLimit = stackTraceLimit;
  return error.stack;
})()`;

/** A rank that works in steps may be inside a call at the first look. */
const LOOKS = 4;
const LOOK_MS = 40;

/** The program's frames in a rank's thread, innermost first. None if the rank runs nothing of the program's. */
export async function readStack(threadId: number): Promise<string[]> {
  for (let look = 0; look < LOOKS; look++) {
    await sleep(LOOK_MS);
    const frames = programFramesIn(String(await evaluateIn(threadId, OWN_STACK)));
    if (frames.length > 0) return frames;
  }
  return [];
}
