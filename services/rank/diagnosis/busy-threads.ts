import { readdirSync, readFileSync, readlinkSync } from "node:fs";
import { basename } from "node:path";

/** The other threads that run or wait for a core, each as its ID and the number of times that it has slept. */
function runnableThreads(): Set<string> {
  const found = new Set<string>();
  try {
    const own = basename(readlinkSync("/proc/thread-self"));
    for (const id of readdirSync("/proc/self/task")) {
      const status = id === own ? "" : readFileSync(`/proc/self/task/${id}/status`, "latin1");
      const sleeps = /^State:\sR[^]*^voluntary_ctxt_switches:\s(\d+)/m.exec(status)?.[1];
      if (sleeps !== undefined) found.add(`${id}/${sleeps}`);
    }
  } catch {
    // This is not Linux, or a thread has just ended.
  }
  return found;
}

/** Sees work in other threads however little CPU it gets, as on a loaded machine or in a throttled pod. */
export class BusyThreads {
  #last = new Set<string>();

  /** Whether a thread has wanted a core without a break since the look before. */
  look(): boolean {
    const before = this.#last;
    this.#last = runnableThreads();
    return [...this.#last].some((thread) => before.has(thread));
  }
}
