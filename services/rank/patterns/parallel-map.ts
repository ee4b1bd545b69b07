import { describeValue } from "../../../lib/describe-value";
import { MpiError } from "../../../lib/errors";
import { checkInteger } from "../api/arguments";
import { checkKnownOptions } from "../api/known-options";
import type { Communicator } from "../api/communicator";
import type { Abortable } from "../api/message-types";
import { Dealer, type Mapped, type MapProgress } from "./map-dealer";
import { type Mapper, ROOT, serve } from "./map-worker";
import { privately } from "./privately";

const AHEAD_PER_WORKER = 16;

/** Options of parallelMap. All but `signal` matter at rank 0 alone. */
export interface ParallelMapOptions extends Abortable {
  /** With false, results come as they finish. Defaults to the order of the source. */
  ordered?: boolean | undefined;
  /** The most items that are out of the source and not yet in the loop. Defaults to 16 for each worker. */
  ahead?: number | undefined;
  /** Called whenever an item finishes. */
  onProgress?: ((progress: MapProgress) => void) | undefined;
}

/**
 * MPI's manager and workers: rank 0 deals the items of `source` to whichever other rank is free, and its loop gets
 * the results. Every rank calls this and loops over it; the others' loops get nothing, and end with rank 0's, also
 * when that breaks or throws. A rank on its own does the work itself.
 */
export function parallelMap<Item, Value>(
  world: Communicator,
  source: Iterable<Item> | AsyncIterable<Item> | undefined,
  work: Mapper<Item, Value>,
  options?: ParallelMapOptions,
): AsyncGenerator<Mapped<Item, Value>, void, undefined> {
  checkKnownOptions("parallelMap", options, world.channel.endpoint);
  const workers = world.size === 1 ? [ROOT] : Array.from({ length: world.size - 1 }, (_, index) => index + 1);
  const { ordered = true, ahead = AHEAD_PER_WORKER * workers.length, onProgress, signal } = options ?? {};
  checkInteger(ahead, "ahead", 1, Number.MAX_SAFE_INTEGER, "MPI_ERR_ARG");
  if (typeof work !== "function")
    throw new MpiError("MPI_ERR_ARG", `parallelMap needs a function to apply, not ${describeValue(work)}`);
  const wrapped = Object(source) as object;
  if (world.rank === ROOT && !(Symbol.iterator in wrapped || Symbol.asyncIterator in wrapped))
    throw new MpiError("MPI_ERR_ARG", `rank 0's source must be iterable, not ${describeValue(source)}`);

  return privately(world, "parallelMap", signal, async function* (own) {
    if (own.rank !== ROOT) {
      await serve(own, work);
      return;
    }
    // Whatever fails this worker fails the dealer too, which reports it.
    const working = own.size === 1 ? serve(own, work).catch(() => undefined) : undefined;
    try {
      yield* new Dealer<Item, Value>(own, { workers, ordered, ahead, onProgress, signal }).results(source!);
    } finally {
      await working;
    }
  });
}
