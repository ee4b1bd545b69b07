// What the launcher and a rank's process say to each other, as lines of JSON on a pipe of their own.
import type { LoadableProgram } from "../loader/load";

export const LINK_DESCRIPTOR = 3;

/** The one message to a rank, which has been loading the library while the launcher got ready. */
export interface Start extends LoadableProgram {
  readonly environment: Readonly<Record<string, string>>;
}

export type RankNews =
  { readonly kind: "joining" | "finalized" } | { readonly kind: "report"; readonly text: string };
