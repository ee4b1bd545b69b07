import { LinkedList, type ListNode } from "../../../lib/linked-list";
import { programLineIn } from "../../../lib/program-line";
import { after } from "../../../lib/timer";
import { epochMs } from "../../../lib/tracing/records";
import type { Frame } from "../ports/frames";
import type { CallFacts, Observer } from "../ports/observer";
import { TimeAccount } from "../tracing/time-account";
import { TimedCall } from "../tracing/timed-call";
import { CallSites, type KnownSite } from "./call-sites";
import type { ProfiledFlow, RankProfile } from "./format";
import { Stretches } from "./stretches";

/** A call whose site was inferred has it checked if it lasts this long. */
const CHECK_SECONDS = 0.01;
const NOBODY = -1;

/** The one-sided calls, with whether they bring data here. */
const FETCHES: ReadonlyMap<string, boolean> = new Map([
  ["put", false],
  ["accumulate", false],
  ["compareAndSwap", false],
  ["fetchAndOp", false],
  ["getAccumulate", false],
  ["get", true],
]);

class ProfiledCall extends TimedCall {
  readonly trace = undefined;
  site: KnownSite;
  entry: ListNode<ProfiledCall> | undefined = undefined;
  readonly #owner: CallProfiler;

  constructor(owner: CallProfiler, call: CallFacts, site: KnownSite, startMs: number) {
    super(call, owner.rank, startMs);
    this.#owner = owner;
    this.site = site;
  }

  override sent(peer: number, envelope: Frame): void {
    super.sent(peer, envelope);
    this.#owner.noteFlow(peer, false, envelope.byteLength);
  }

  ended(failed: boolean): void {
    this.#owner.ended(this, failed);
  }

  protected nowMs(): number {
    return epochMs();
  }
}

/** Adds up all of a rank's calls by their site, their latecomer and their peer. */
export class CallProfiler implements Observer {
  readonly rank: number;
  readonly startMs = epochMs();
  readonly #sites = new CallSites();
  readonly #account: TimeAccount;
  readonly #stretches: Stretches;
  /** By peer, or by its complement for data that came from there. */
  readonly #flows = new Map<number, ProfiledFlow>();
  readonly #pending = new LinkedList<ProfiledCall>();
  /** The last call, if its site was inferred. */
  #unchecked: ProfiledCall | undefined;
  #isCheckDue = false;
  #finalizedMs: number | undefined;

  constructor(rank: number, size: number) {
    this.rank = rank;
    this.#account = new TimeAccount(rank, this.startMs, epochMs);
    this.#stretches = new Stretches(size);
  }

  began(call: CallFacts): ProfiledCall {
    const startMs = epochMs();
    const { pattern } = call.scope;
    const site = pattern ? this.#sites.at(pattern.call, pattern.line) : this.#sites.find(call.name, startMs);
    const profiled = new ProfiledCall(this, call, site, startMs);
    profiled.entry = this.#pending.push(profiled);
    this.#account.began(profiled);
    this.#unchecked = !pattern && this.#sites.wasInferred ? profiled : undefined;
    if (this.#unchecked && !this.#isCheckDue) {
      this.#isCheckDue = true;
      after(CHECK_SECONDS, () => this.#checkSite());
    }
    return profiled;
  }

  ended(profiled: ProfiledCall, failed: boolean): void {
    const endMs = epochMs();
    const { name, scope, peer, byteLength } = profiled.call;
    if (this.#unchecked === profiled) this.#unchecked = undefined;
    if (failed) {
      Object.assign(profiled, { latestRank: NOBODY, latestMs: endMs });
      // If the whole job has failed, the last profile is taken first, and shows the call as unfinished.
      return queueMicrotask(() => this.#settle(profiled, Math.max(endMs, this.#account.lastEventMs)));
    }
    const fetches = FETCHES.get(name);
    if (fetches !== undefined && peer !== undefined)
      this.noteFlow(scope.members![peer]!, fetches, byteLength ?? 0);
    profiled.conclude(endMs);
    this.#settle(profiled, endMs);
  }

  noteFlow(peer: number, isInward: boolean, bytes: number): void {
    const key = isInward ? ~peer : peer;
    let flow = this.#flows.get(key);
    if (flow === undefined) {
      const [from, to] = isInward ? [peer, this.rank] : [this.rank, peer];
      this.#flows.set(key, (flow = { from, to, messages: 0, bytes: 0 }));
    }
    flow.messages++;
    flow.bytes += bytes;
  }

  /** The program has ended, and the rank waits for the others. */
  finalize(): void {
    this.#finalizedMs = epochMs();
  }

  totals(): Pick<RankProfile, "unfinished" | "sites" | "stretches" | "flows"> {
    return {
      unfinished: this.#unfinished(),
      sites: this.#sites.all,
      stretches: this.#stretches.list,
      flows: [...this.#flows.values()],
    };
  }

  #unfinished(): RankProfile["unfinished"] {
    if (this.#finalizedMs !== undefined) return { call: "finalize", line: "", sinceMs: this.#finalizedMs };
    const newest = this.#account.isWorking ? undefined : this.#pending.toArray().at(-1)?.site.totals;
    return newest && { call: newest.call, line: newest.line, sinceMs: this.#account.lastEventMs };
  }

  #settle(profiled: ProfiledCall, endMs: number): void {
    const { computeMs, waitMs, transferMs } = this.#account.ended(profiled, endMs);
    const { totals, index } = profiled.site;
    const latecomer = waitMs > 0 && profiled.latestRank !== NOBODY ? profiled.latestRank : undefined;
    const fromMs = endMs - transferMs - waitMs;
    profiled.entry!.remove();
    totals.calls++;
    totals.bytes += profiled.call.byteLength ?? 0;
    totals.waitMs += waitMs;
    totals.transferMs += transferMs;
    if (waitMs > totals.longest.ms) totals.longest = { ms: waitMs, fromMs, rank: latecomer };
    if (latecomer !== undefined) totals.blameMs[latecomer] = (totals.blameMs[latecomer] ?? 0) + waitMs;
    this.#stretches.add({
      startMs: fromMs - computeMs,
      computeMs,
      waitMs,
      transferMs,
      calls: 1,
      site: index,
      latecomer,
    });
  }

  #checkSite(): void {
    const profiled = this.#unchecked;
    this.#isCheckDue = false;
    void profiled?.call.awaitingStack?.().then((stack) => {
      const line = programLineIn(stack);
      if (line !== "") profiled.site = this.#sites.at(profiled.call.name, line);
    });
  }
}
