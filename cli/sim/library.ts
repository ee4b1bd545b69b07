// What a simulated program gets for "rankwire": the library, with `run`, `init` and `finalize` acting on the simulated job.
import type * as Library from "../../index";
import { warnOfOptions } from "../../job/ignored-options";
import { currentGuest } from "./guest";

export * from "../../index";

export const run: typeof Library.run = (program, ...ignored: unknown[]) => {
  warnOfOptions("run", ignored[0]);
  return currentGuest().run((world) => program(world, undefined as never));
};

export const init: typeof Library.init = (...ignored: unknown[]) => {
  warnOfOptions("init", ignored[0]);
  return currentGuest().init();
};

export const finalize: typeof Library.finalize = (...ignored: unknown[]) => {
  warnOfOptions("finalize", ignored[0]);
  return currentGuest().finalize();
};
