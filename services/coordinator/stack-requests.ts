// `rankwire status --stacks`. A rank is interrupted only on request, which reaches it with a poll, or with the
// answer to a renewal if it does not yield. Its lease thread then sends the stack with a renewal.
import { setTimeout as sleep } from "node:timers/promises";
import type { AttendResponse, RenewRequest } from "../../proto/generated/rankwire/internal/v1/coordinator";
import type { JobStatus, Stack, StatusRequest } from "../../proto/generated/rankwire/internal/v1/diagnosis";

/** With the default lease, a thread has noticed within 5 s that its rank does not yield. */
const PATIENCE_MS = 8000;
const LOOK_MS = 100;

export class StackRequests {
  /** For each open request, the stacks that have come since it was made. */
  readonly #open = new Set<Map<string, Stack>>();

  /** Adds the request to an event on its way to a rank. */
  onEvent(event: AttendResponse["message"]): AttendResponse["message"] {
    if (event?.$case !== "poll" || this.#open.size === 0) return event;
    return { $case: "poll", value: { ...event.value, wantsStack: true } };
  }

  /** Whether the rank should send its stack. */
  onRenewal({ job, rank, stack }: RenewRequest): boolean {
    if (stack === undefined) return this.#open.size > 0;
    for (const stacks of this.#open) stacks.set(`${rank} ${job}`, stack);
    return false;
  }

  /** What `status` gives. If the request says so, ranks that run their program meanwhile get fresh stacks. */
  async add(request: StatusRequest, status: () => Promise<JobStatus[]>): Promise<JobStatus[]> {
    if (!request.stacks) return status();
    const stacks = new Map<string, Stack>();
    const deadlineMs = performance.now() + PATIENCE_MS;
    this.#open.add(stacks);
    try {
      const jobs = await status();
      const keyed = jobs.flatMap(({ job, ranks }) =>
        ranks.map((one) => [`${one.rank} ${job}`, one] as const),
      );
      const isComplete = (): boolean =>
        keyed.every(([key, { state }]) => state !== "computing" || stacks.has(key));
      while (!isComplete() && performance.now() < deadlineMs) await sleep(LOOK_MS, undefined, { ref: false });
      for (const [key, rank] of keyed)
        if (rank.state !== "waiting") rank.stack = stacks.get(key) ?? rank.stack;
      return jobs;
    } finally {
      this.#open.delete(stacks);
    }
  }
}
