import { formatLine, isUsers, pathOf, STACK_FRAMES } from "../../../lib/program-line";
import type { SiteTotals } from "./format";
import { sourcePlace } from "./source-place";

/** A look at the stack costs more than a small message. One in this much time costs about 1%. */
const LOOK_EVERY_MS = 10;
/** After a site has followed another this often in a row, it is taken to go on doing so. */
const TRUSTED_REPEATS = 8;

/** A site, with the one that has lately come after it for each kind of call. */
export interface KnownSite {
  readonly index: number;
  readonly totals: SiteTotals;
  readonly next: Map<string, { site: KnownSite; repeats: number }>;
}

const rawFrames = (_error: Error, frames: NodeJS.CallSite[]): NodeJS.CallSite[] => frames;

function ownFrames(): NodeJS.CallSite[] {
  // eslint-disable-next-line @typescript-eslint/unbound-method -- it is only put back
  const { prepareStackTrace, stackTraceLimit } = Error;
  const holder = { stack: [] };
  Error.prepareStackTrace = rawFrames;
  Error.stackTraceLimit = STACK_FRAMES;
  Error.captureStackTrace(holder, ownFrames);
  const { stack } = holder;
  Error.prepareStackTrace = prepareStackTrace;
  Error.stackTraceLimit = stackTraceLimit;
  return stack;
}

/** Finds the line of the program that makes each call. In a tight loop it mostly goes by the order of the lines. */
export class CallSites {
  readonly all: SiteTotals[] = [];
  /** Whether the last site that `find` gave was inferred, and not seen. */
  wasInferred = false;
  readonly #sites = new Map<string, KnownSite>();
  /** By script and offset. Scripts that are not the user's have no map. */
  readonly #lines = new Map<string, Map<number, string> | undefined>();
  #following: KnownSite["next"] = new Map();
  #lookedAtMs = 0;

  /** Call it from within the call. */
  find(call: string, nowMs: number): KnownSite {
    let next = this.#following.get(call);
    this.wasInferred = (next?.repeats ?? 0) >= TRUSTED_REPEATS && nowMs - this.#lookedAtMs < LOOK_EVERY_MS;
    if (next === undefined || !this.wasInferred) {
      const site = this.at(call, this.#callersLine());
      this.#lookedAtMs = nowMs;
      if (next?.site === site) next.repeats++;
      else this.#following.set(call, (next = { site, repeats: 0 }));
    }
    this.#following = next.site.next;
    return next.site;
  }

  at(call: string, line: string): KnownSite {
    const key = `${call} ${line}`;
    let site = this.#sites.get(key);
    if (site === undefined) {
      const longest = { ms: 0, fromMs: 0, rank: undefined };
      const totals = { call, line, calls: 0, bytes: 0, waitMs: 0, transferMs: 0, longest, blameMs: {} };
      this.#sites.set(key, (site = { index: this.all.push(totals) - 1, totals, next: new Map() }));
    }
    return site;
  }

  #callersLine(): string {
    for (const frame of ownFrames()) {
      const url = frame.getFileName();
      if (!url) continue;
      if (!this.#lines.has(url)) this.#lines.set(url, isUsers(pathOf(url)) ? new Map() : undefined);
      const lines = this.#lines.get(url);
      if (lines === undefined) continue;
      const offset = frame.getPosition();
      if (!lines.has(offset)) {
        const { path, line } = sourcePlace(url, frame.getLineNumber()! - 1, frame.getColumnNumber()! - 1);
        lines.set(offset, formatLine(path, line + 1));
      }
      return lines.get(offset)!;
    }
    return "";
  }
}
