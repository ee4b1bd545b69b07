import type { OpenFile } from "../files/open-file";
import type { LocalRank } from "../messaging/local-rank";
import type { Windows } from "../rma/windows";

/** What all communicators of one rank share. */
export interface Runtime {
  readonly endpoint: LocalRank;
  readonly windows: Windows;
  /** Once the job has failed. `rank` is the one at fault. */
  readonly failure: { readonly rank?: number | undefined } | undefined;
  /** Those that are not closed. */
  readonly files: Set<OpenFile>;
  /** Ends the whole job. */
  abort(exitCode: number, cause: unknown): void;
}
