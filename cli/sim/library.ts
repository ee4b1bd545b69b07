// What a simulated program gets for "rankwire": the library, with `run`, `init` and `finalize` acting on the simulated job.
import type * as Library from "../../index";
import { currentGuest } from "./guest";

export * from "../../index";

export const run: typeof Library.run = (program) => currentGuest().run(program);

export const init: typeof Library.init = () => currentGuest().init();

export const finalize: typeof Library.finalize = () => currentGuest().finalize();
