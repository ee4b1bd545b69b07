import { appendFileSync, mkdirSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { messageOf } from "../../../lib/errors";
import { after } from "../../../lib/timer";
import { epochMs } from "../../../lib/tracing/records";
import { bothObservers } from "../both-observers";
import type { Probes } from "../diagnosis/reporter";
import type { EndpointParts } from "../messaging/endpoint";
import type { Roster } from "../ports/control";
import { CallProfiler } from "./call-profiler";
import { CpuSampler } from "./cpu-sampler";
import { PROFILE_VERSION, profileFile, type RankProfile, samplesFile } from "./format";

/** Between V8's samples: on a core, whose ranks share that rate, and at least on one rank. */
const SAMPLE_MS = { core: 2, least: 10 };
/** A rank saves its profile as it goes, because one that is killed or never yields cannot do so at its end. */
const SAVE_MS = { first: 500, least: 1000, most: 30_000 };
/** Saves are this many times as far apart as they take. */
const SAVE_SPACING = 100;
const MOST_FUNCTIONS = 200;

const SAVE_KEY = "rankwire.profile.save";

function ranksPerCore({ members, rank }: Roster): number {
  const { host, affinity, cores = Infinity } = members[rank]!;
  return members.filter((member) => member.host === host && member.affinity === affinity).length / cores;
}

/** Keeps one rank's files in the profile folder up to date. */
class ProfileWriter {
  readonly calls: CallProfiler;
  /** When the next save is due. The lease thread reads it. */
  readonly dueMs = new Float64Array(new SharedArrayBuffer(8));
  readonly #parts: EndpointParts;
  readonly #folder: string;
  readonly #sampler: CpuSampler;
  #cancelTimer: (() => void) | undefined;
  #state: "idle" | "saving" | "stopped" = "idle";

  constructor(parts: EndpointParts, folder: string) {
    const { roster } = parts;
    this.#parts = parts;
    this.#folder = folder;
    mkdirSync(folder, { recursive: true });
    rmSync(join(folder, samplesFile(roster.rank)), { force: true });
    this.#sampler = new CpuSampler(Math.max(SAMPLE_MS.least, SAMPLE_MS.core * ranksPerCore(roster)));
    this.calls = new CallProfiler(roster.rank, roster.members.length);
    this.#schedule(SAVE_MS.first);
    process.on("exit", this.finish);
  }

  readonly finish = (): void => this.save(true);

  /** The lease thread may run this in the middle of any other function. */
  save(isFinal: boolean): void {
    if (this.#state !== "idle") return;
    this.#state = "saving";
    this.dueMs[0] = Infinity;
    this.#cancelTimer?.();
    const startMs = epochMs();
    try {
      this.#write(startMs, isFinal);
      if (!isFinal) {
        this.#schedule(Math.max(SAVE_MS.least, Math.min(SAVE_SPACING * (epochMs() - startMs), SAVE_MS.most)));
        this.#state = "idle";
        return;
      }
    } catch (thrown) {
      // A job's results matter more than its profile.
      this.#parts.warn(`cannot write in ${this.#folder}, so the profile is incomplete: ${messageOf(thrown)}`);
    }
    this.#state = "stopped";
    this.#sampler.stop();
    process.off("exit", this.finish);
  }

  #schedule(delayMs: number): void {
    this.dueMs[0] = Date.now() + delayMs;
    this.#cancelTimer = after(delayMs / 1000, () => this.save(false));
  }

  #write(endMs: number, isFinal: boolean): void {
    const { roster, settings } = this.#parts;
    const { generation, rank, members } = roster;
    const samples = this.#sampler.take();
    const functions = [...this.#sampler.functions.values()]
      .filter(({ ms }) => ms > 0)
      .sort((a, b) => b.ms - a.ms);
    const profile: RankProfile = {
      version: PROFILE_VERSION,
      generation,
      rank,
      size: members.length,
      isCrowded: ranksPerCore(roster) > 1,
      startMs: this.calls.startMs,
      endMs,
      isFinal,
      ...this.calls.totals(),
      functions: functions.slice(0, MOST_FUNCTIONS),
    };
    const path = join(this.#folder, profileFile(rank));
    writeFileSync(`${path}.part`, JSON.stringify(profile));
    renameSync(`${path}.part`, path);
    if (settings.profileSamples)
      appendFileSync(join(this.#folder, samplesFile(rank)), `${JSON.stringify(samples)}\n`);
  }
}

/** A rank's parts, with a profiler among them if the settings ask for one. */
export function withProfiling<Parts extends EndpointParts & { readonly probes?: Probes | undefined }>(
  parts: Parts,
): Parts {
  const { settings, control, probes, observer, warn } = parts;
  // A simulated rank has no probes, and no real time to show.
  if (settings.profileFolder === undefined || probes === undefined) return parts;
  let writer: ProfileWriter;
  try {
    writer = new ProfileWriter(parts, resolve(settings.profileFolder));
  } catch (thrown) {
    warn(`cannot profile into ${settings.profileFolder}: ${messageOf(thrown)}`);
    return parts;
  }
  Object.defineProperty(globalThis, Symbol.for(SAVE_KEY), {
    value: () => writer.save(false),
    configurable: true,
  });
  probes.remind?.({ expression: `globalThis[Symbol.for("${SAVE_KEY}")]()`, dueMs: writer.dueMs });
  const profiledControl: EndpointParts["control"] = {
    listen: (listener) => control.listen(listener),
    send(request) {
      if (request.$case === "finalize") writer.calls.finalize();
      control.send(request);
    },
    close: () => control.close(),
  };
  const profiler = { began: writer.calls.began.bind(writer.calls), left: writer.finish };
  return { ...parts, control: profiledControl, observer: bothObservers(observer, profiler) };
}
