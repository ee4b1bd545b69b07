// `--timeout`: ends a job that runs too long, and says what each rank was doing.
import { messageOf } from "../../lib/errors";
import { formatRanks } from "../../lib/rank-list";
import { after } from "../../lib/timer";
import type { JobStatus } from "../../proto/generated/rankwire/internal/v1/diagnosis";
import { formatJob } from "../status/table";
import type { Supervisor } from "./supervisor";

/** The exit code is that of timeout(1). */
const TIMED_OUT = { exitCode: 124, isFinal: true };

/** Earlier attempts took `spentSeconds`. `askStatus` asks the job's coordinator. Gives the function that lifts the limit. */
export function limitTime(
  seconds: number,
  spentSeconds: number,
  supervisor: Supervisor,
  askStatus: () => Promise<JobStatus[]>,
): () => void {
  async function report(): Promise<string> {
    const [job] = await askStatus();
    // The coordinator knows nothing of the ranks before the first has joined, or after all have finalized.
    return job && job.state !== "succeeded"
      ? formatJob(job)
      : `running outside run() and init(): ${formatRanks(supervisor.remaining)}`;
  }

  async function expire(): Promise<void> {
    supervisor.sayCause(`the job has reached its --timeout of ${seconds} s`);
    supervisor.judge((verdict) => verdict.settle(TIMED_OUT));
    const text = await report().catch(messageOf);
    if (supervisor.remaining.length > 0) supervisor.say(text);
    supervisor.judge((verdict) => verdict.end(TIMED_OUT));
  }

  return after(Math.max(seconds - spentSeconds, 0), () => {
    if (supervisor.remaining.length > 0 && !supervisor.isStopping) void expire();
  });
}
