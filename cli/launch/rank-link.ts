// What the launcher and a rank say to each other, as lines of JSON on a pipe of their own.
import { readSync, writeFileSync } from "node:fs";
import type { LoadableProgram } from "../loader/load";

const NEWLINE = 0x0a;

/** The pipes of a process's `index`-th rank. */
export function descriptorsOf(index: number): { stdout: number; stderr: number; link: number } {
  return { stdout: 3 * index + 1, stderr: 3 * index + 2, link: 3 * index + 3 };
}

export interface Inspection {
  /** 0 for a free one. */
  readonly port: number;
  readonly waitsForDebugger: boolean;
}

/** The one message to a rank, which has been loading the library while the launcher got ready. */
export interface Start extends LoadableProgram {
  readonly environment: Readonly<Record<string, string>>;
  readonly inspection?: Inspection | undefined;
}

export interface Exit {
  readonly code: number | null;
  readonly signal: NodeJS.Signals | null;
  /** If it ended with its process: all the ranks that did. */
  readonly together?: ReadonlySet<number>;
}

export type RankNews =
  | { readonly kind: "joining" | "finalized" | "overstayed" }
  | { readonly kind: "report"; readonly text: string };

/** A rank's thread has ended, and its process lives on. */
export interface ThreadEnd {
  readonly kind: "exited";
  readonly exit: Exit;
}

/** Blocks until the launcher has sent its line. The pipe stays open, as Windows cannot close half of one. */
export function readStart(index: number): Start {
  const pieces: Buffer[] = [];
  while (pieces.at(-1)?.at(-1) !== NEWLINE) {
    const piece = Buffer.allocUnsafe(2 ** 16);
    const length = readSync(descriptorsOf(index).link, piece);
    // The launcher is gone.
    if (length === 0) process.exit(1);
    pieces.push(piece.subarray(0, length));
  }
  return JSON.parse(Buffer.concat(pieces).toString()) as Start;
}

export function tell(index: number, news: RankNews | ThreadEnd): void {
  try {
    writeFileSync(descriptorsOf(index).link, `${JSON.stringify(news)}\n`);
  } catch {
    // The launcher is gone, and its guardian is about to end this process.
  }
}
