import { setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";

/** A collection takes about as long as reading a tenth of this. */
const COLLECT_AFTER_BYTES = 4 * 2 ** 20;

type Collect = (options: { type: "minor" }) => void;

/** The flag is the whole process's, so it is put back. Undefined if another thread has just done that. */
function findCollector(): Collect | undefined {
  const find = (): Collect | undefined => runInNewContext("globalThis.gc") as Collect | undefined;
  const exposed = find();
  if (exposed) return exposed;
  setFlagsFromString("--expose-gc");
  const collect = find();
  setFlagsFromString("--no-expose-gc");
  return collect;
}

/**
 * Node gives each read from a socket a fresh buffer. V8 lets 32 MiB of those die before it looks, so each new one is
 * cold, and their weight sets off full collections: bulk transfers then take twice as long.
 */
export class ReadGarbage {
  #bytes = 0;
  #collect: Collect | undefined;

  add(bytes: number): void {
    this.#bytes += bytes;
    if (this.#bytes < COLLECT_AFTER_BYTES) return;
    this.#bytes = 0;
    (this.#collect ??= findCollector())?.({ type: "minor" });
  }
}
