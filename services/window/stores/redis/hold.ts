import type { MpiError } from "../../../../lib/errors";
import { after, whenIdle } from "../../../../lib/timer";
import type { FenceArrival, FenceOutcome, LockRequest, WindowSync } from "../../core/store";
import { parseEntry, type ScriptInput, type StepResult } from "./script";
import { type ShardRecord, ShardState } from "./shard-state";

/** A Redis that is away delays the freeing of a window no longer than this. */
const CLOSE_PATIENCE_SECONDS = 1;

/** A shard that cannot reach Redis reports that itself, so the others give it several times its patience. */
const SILENCE_FACTOR = 3;

interface HoldParts extends Pick<ScriptInput, "hold" | "name" | "expiryMs"> {
  readonly size: number;
  /** How often `beat` is called. */
  readonly beatMs: number;
  /** How long Redis may stay away. */
  readonly patienceMs: number;
  readonly runStep: (step: ScriptInput, record: string) => Promise<StepResult>;
  /** Makes an error that names the Redis. */
  readonly error: (what: string) => MpiError;
  readonly onFailure: (error: MpiError) => void;
  /** The hold needs no more beats and messages. */
  readonly onEnded: () => void;
}

interface PeerShard {
  readonly version: number;
  readonly beatMs: number;
  /** When this version was read, on the hold's own clock. */
  readonly heardAtMs: number;
}

/** Carries one shard's state of one window to and from Redis. Whatever changes during a step goes into the next. */
export class RedisHold implements WindowSync {
  readonly #parts: HoldParts;
  readonly #state: ShardState;
  readonly #peers = new Map<string, PeerShard>();
  readonly #name: Promise<string>;
  #onName!: (name: string) => void;
  #onCloseStored: (() => void) | undefined;
  #version = 0;
  /** Goes on by a beat whenever Redis has answered one, so it stands still in an outage and in a suspension. */
  #clockMs = 0;
  #lastIdleAtMs = 0;
  #closedAtMs: number | undefined;
  #isDue = false;
  #isBeatDue = false;
  #isRunning = false;
  #hasEnded = false;

  constructor(parts: HoldParts) {
    this.#parts = parts;
    this.#state = new ShardState(parts.size, () => this.step());
    this.#name = new Promise((resolve) => (this.#onName = resolve));
    this.step();
  }

  join(): Promise<string> {
    this.#state.join();
    return this.#name;
  }

  arrive(arrival: FenceArrival): Promise<FenceOutcome> {
    return this.#state.arrive(arrival);
  }

  acquire(request: LockRequest): Promise<boolean> {
    return this.#state.acquire(request);
  }

  release(request: LockRequest, abandoned = false): Promise<void> {
    if (!this.#hasEnded) this.#state.release(request, abandoned);
    return Promise.resolve();
  }

  /** The hold lingers until the others have closed, since Redis may yet lose its last arrival before they read it. */
  close(): Promise<void> {
    this.#closedAtMs = this.#clockMs;
    this.#state.close();
    // One that has failed still tries to take its key away.
    if (this.#hasEnded) void this.#write().catch(() => undefined);
    return new Promise((resolve) => {
      const cancel = after(CLOSE_PATIENCE_SECONDS, resolve);
      this.#onCloseStored = (): void => {
        cancel();
        resolve();
      };
    });
  }

  /** Writes the record again soon, and reads the others. */
  step(): void {
    this.#isDue = true;
    if (this.#isRunning || this.#hasEnded) return;
    this.#isRunning = true;
    whenIdle(() => void this.#run());
  }

  /** Keeps the key alive, and finds what no message has told: a Redis that is away or empty, or a silent shard. */
  beat(): void {
    this.#isBeatDue = true;
    this.step();
  }

  /** Takes another hold's entry. They may come late, twice, and in any order. */
  read(entry: string): void {
    const { hold, version, json } = parseEntry(entry);
    if (this.#hasEnded || version <= (this.#peers.get(hold)?.version ?? 0)) return;
    const [beatMs, record] = JSON.parse(json) as [number, ShardRecord];
    this.#peers.set(hold, { version, beatMs, heardAtMs: this.#clockMs });
    this.#state.read(hold, record);
    if (!this.#isRunning) this.#endIfAllClosed();
  }

  async #run(): Promise<void> {
    try {
      while (this.#isDue && !this.#hasEnded) await this.#write();
      this.#isRunning = false;
      this.#endIfAllClosed();
    } catch (error) {
      this.#end();
      if (this.#closedAtMs === undefined) this.#parts.onFailure(error as MpiError);
    }
  }

  async #write(): Promise<void> {
    const { hold, name, expiryMs, beatMs, runStep } = this.#parts;
    const draft = this.#state.draft();
    const { record, isNews, lastOrder } = draft;
    const step: ScriptInput = {
      hold,
      version: ++this.#version,
      isClosed: record.isClosed,
      isNews,
      renews: this.#isBeatDue,
      expiryMs,
      name,
      orders: draft.unordered.length,
      lastOrder,
      claims: draft.heirs.flatMap(({ claims }) => claims),
    };
    this.#isDue = this.#isBeatDue = false;
    const [windowName, order, entries, won] = await runStep(step, JSON.stringify([beatMs, record]));
    if (step.version === 1) this.#onName(windowName);
    for (const entry of entries) this.read(entry);
    this.#state.stored(draft, order, won);
    if (record.isClosed) this.#onCloseStored?.();
    if (step.renews) this.#passBeat();
  }

  #passBeat(): void {
    const { beatMs, patienceMs, error } = this.#parts;
    const nowMs = (this.#clockMs += beatMs);
    const limitMs = SILENCE_FACTOR * patienceMs;
    if (this.#closedAtMs !== undefined && nowMs - this.#closedAtMs > limitMs) this.#end();
    if (!this.#state.isWaiting) this.#lastIdleAtMs = nowMs;
    if (nowMs - this.#lastIdleAtMs <= limitMs) return;
    const isAlive = (name: string): boolean => {
      const peer = this.#peers.get(name)!;
      return nowMs - peer.heardAtMs <= Math.max(limitMs, SILENCE_FACTOR * peer.beatMs);
    };
    if (this.#state.coversAllRanks(({ isClosed }, name) => isClosed || isAlive(name))) return;
    throw error(
      `has had no word from another shard of this window for ${limitMs / 1000} s: ` +
        "check that all of them run, and reach the same Redis",
    );
  }

  #endIfAllClosed(): void {
    if (this.#closedAtMs !== undefined && this.#state.coversAllRanks(({ isClosed }) => isClosed)) this.#end();
  }

  #end(): void {
    this.#hasEnded = true;
    this.#parts.onEnded();
  }
}
