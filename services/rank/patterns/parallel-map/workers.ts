// The root's view of its workers: who is free, and what each of the others holds.
import { MpiError } from "../../../../lib/errors";
import type { Communicator } from "../../api/communicators/communicator";
import { channelOf, stateOf } from "../../api/communicators/state";
import { type Answer, ANSWER_TAG, BATCH_TAG, type Captured, describeItems, SLICE_SECONDS } from "./messages";

/** A worker stops an item itself, unless that spins after an `await`. The root gives it this much longer. */
const GRACE_SECONDS = 1;

export interface MapTask<Item = unknown> {
  readonly item: Item;
  readonly index: number;
  readonly captured: Captured;
  failedTries: number;
  /** A worker was lost while it held this item, which therefore travels alone. */
  isSuspect: boolean;
}

export interface WorkersListener<Item> {
  /** `tasks` are those that the answer concerns. `rank` is the worker's, as reports name it. */
  onAnswer(tasks: MapTask<Item>[], answer: Answer, rank: number): void;
  /** `deed` completes "rank 2 …". */
  onLost(tasks: MapTask<Item>[], rank: number, deed: string): void;
  /** The map cannot go on. */
  onBroken(error: unknown): void;
  onChange(): void;
}

interface WorkerState<Item> {
  readonly comm: Communicator;
  readonly peer: number;
  /** In the job. */
  readonly rank: number;
  tasks: MapTask<Item>[];
  state: "starting" | "free" | "busy" | "stuck" | "lost";
  /** What a stuck one held. */
  stuckIn: string;
  stopTimer: (() => void) | undefined;
}

export class Workers<Item> {
  readonly #members: WorkerState<Item>[] = [];
  readonly #free: WorkerState<Item>[] = [];
  readonly #listener: WorkersListener<Item>;
  readonly #timeoutSeconds: number | undefined;
  readonly #site: string;

  /** `site` is the user's line, for reports. */
  constructor(listener: WorkersListener<Item>, timeoutSeconds: number | undefined, site: string) {
    this.#listener = listener;
    this.#timeoutSeconds = timeoutSeconds;
    this.#site = site;
  }

  get freeCount(): number {
    return this.#free.length;
  }

  /** Those that work, or will. */
  get ableCount(): number {
    return this.#members.filter(({ state }) => state !== "stuck" && state !== "lost").length;
  }

  get isAtRest(): boolean {
    return this.ableCount === this.#free.length;
  }

  /** All of `comm` but the root, or a root that is alone. */
  add(comm: Communicator): void {
    const channel = channelOf(comm);
    const members = [...channel.members.entries()]
      .slice(comm.size === 1 ? 0 : 1)
      .map(([peer, rank]): WorkerState<Item> => ({
        comm,
        peer,
        rank,
        tasks: [],
        state: "starting",
        stuckIn: "",
        stopTimer: undefined,
      }));
    channel.titleOf = (peer) => {
      const { tasks = [] } = members.find((member) => member.peer === peer) ?? {};
      return `parallelMap${this.#site}${tasks.length > 0 ? `, for ${describeItems(tasks.length, tasks[0]!.index)}` : ""}`;
    };
    this.#members.push(...members);
    for (const member of members) void this.#follow(member);
  }

  /** To a free worker. */
  deal(tasks: MapTask<Item>[]): void {
    const member = this.#free.shift()!;
    member.tasks = tasks;
    member.state = "busy";
    const batch = {
      indices: Float64Array.from(tasks.map(({ index }) => index)),
      items: tasks.map(({ captured }) => captured),
      timeoutSeconds: this.#timeoutSeconds,
    };
    void this.#follow(member, member.comm.send(batch, { dest: member.peer, tag: BATCH_TAG }));
  }

  async dismiss(): Promise<void> {
    await Promise.allSettled(
      this.#members.map(({ comm, peer }) => comm.send(undefined, { dest: peer, tag: BATCH_TAG })),
    );
  }

  /** A rank that never yields again would keep the job from ending. Unless it recovers, finalize fails with the cause. */
  reportStuck(): void {
    for (const member of this.#members.filter(({ state }) => state === "stuck")) {
      const detail = `rank ${member.rank} is stuck in ${member.stuckIn} of parallelMap${this.#site}, and does not yield. With --fault-tolerant, the job goes on without such a rank`;
      const unobserved = channelOf(member.comm).refuse(
        "parallelMap",
        new MpiError("MPI_ERR_PROC_FAILED", detail),
      );
      member.stopTimer = () => void unobserved.catch(() => undefined);
    }
  }

  /** Takes the worker's answers until it is free. */
  async #follow(member: WorkerState<Item>, sent?: Promise<void>): Promise<void> {
    const { comm, peer, rank } = member;
    let hasArrived = false;
    try {
      if (sent) this.#watch(member);
      await sent;
      hasArrived = true;
      for (let isUnfinished = true; isUnfinished;) {
        const { data } = await comm.recv<Answer>({ source: peer, tag: ANSWER_TAG });
        const { tasks, state } = member;
        isUnfinished = data.isUnfinished === true;
        member.tasks = isUnfinished ? tasks.splice(data.values.length, 1) : [];
        if (state === "busy") this.#listener.onAnswer(tasks, data, rank);
        if (isUnfinished) this.#listener.onChange();
      }
      member.state = "free";
      this.#free.push(member);
    } catch (error) {
      this.#onFailure(member, error, hasArrived);
    }
    member.stopTimer?.();
    this.#listener.onChange();
  }

  #onFailure(member: WorkerState<Item>, error: unknown, hasArrived: boolean): void {
    const { comm, rank, tasks, state } = member;
    const { endpoint } = channelOf(comm);
    member.state = "lost";
    member.tasks = [];
    if (endpoint.failedPeers.has(rank)) {
      if (state === "busy" && hasArrived) this.#listener.onLost(tasks, rank, "died");
      else if (state === "busy") this.#listener.onAnswer(tasks, { values: [], seconds: 0 }, rank);
      return;
    }
    // The job's cause names the rank, and only this rank knows what that was doing.
    if (tasks.length > 0 && stateOf(comm).runtime.failure?.rank === rank)
      endpoint.warn(
        `rank ${rank} failed in ${describeItems(tasks.length, tasks[0]!.index)} of parallelMap${this.#site}`,
      );
    this.#listener.onBroken(error);
  }

  #watch(member: WorkerState<Item>): void {
    if (this.#timeoutSeconds === undefined) return;
    const { clock } = channelOf(member.comm).endpoint;
    // In two steps, so that an answer that came while this rank computed is read in between.
    member.stopTimer = clock.after?.(this.#timeoutSeconds + 2 * SLICE_SECONDS, () => {
      member.stopTimer = clock.after!(GRACE_SECONDS, () => this.#giveUp(member));
    });
  }

  #giveUp(member: WorkerState<Item>): void {
    const { comm, rank, tasks } = member;
    const { endpoint } = channelOf(comm);
    member.state = "stuck";
    member.stuckIn = describeItems(tasks.length, tasks[0]!.index);
    member.tasks = [];
    const deed = `did not yield for more than ${this.#timeoutSeconds!} s`;
    if (endpoint.settings.faultTolerant) {
      member.state = "lost";
      endpoint.coordinator.expel(
        rank,
        new MpiError("MPI_ERR_PROC_FAILED", `rank ${rank} ${deed} in ${member.stuckIn}`),
      );
    }
    this.#listener.onLost(tasks, rank, deed);
    this.#listener.onChange();
  }
}
