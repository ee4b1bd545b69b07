import { describeValue } from "../../../../lib/describe-value";
import { MpiError } from "../../../../lib/errors";
import { SELF_CONTEXT, WORLD_CONTEXT } from "../../../../lib/protocol";
import { formatRanks } from "../../../../lib/rank-list";
import { admissionOf } from "../../../../lib/roster";
import type { Channel } from "../../messaging/channel";
import { shown } from "../arguments";
import type { Side } from "../point-to-point/exchanges";
import { checkGroup, Group, type GroupComparison } from "./group";
import { warnOfOptions } from "../known-options";
import { RequestCalls } from "../request-calls";
import type { Runtime } from "../runtime";

/** MPI_MAX_OBJECT_NAME. */
const LONGEST_NAME = 128;

/** As for groups, but "ident" is one and the same communicator, and MPI_CONGRUENT is what a `dup` is. */
export type CommunicatorComparison = GroupComparison | "congruent";

/** What every kind of communicator has: its ranks, its name and its end. */
export class Membership extends RequestCalls {
  /** MPI_Comm_rank: this rank's number, from 0. */
  readonly rank: number;
  /** MPI_Comm_size: the number of ranks. */
  readonly size: number;
  /** @internal The group that this rank is in. */
  readonly own: Side;
  /** @internal The group that it sends to. */
  readonly peers: Side;
  readonly #groups: (Group | undefined)[] = [];

  /** @internal */
  constructor(runtime: Runtime, channel: Channel, own: Side, peers: Side) {
    super(runtime, channel);
    this.rank = channel.rank - own.start;
    this.size = own.size;
    this.own = own;
    this.peers = peers;
  }

  /** This is the world of a rank that was started with `--join`, and that a running job has taken in with `grow`. */
  get joined(): boolean {
    return this.channel.id === admissionOf(this.channel.endpoint.roster)?.context;
  }

  /** MPI_Comm_group. */
  get group(): Group {
    return this.groupOn(this.own);
  }

  /** MPI_Comm_get_name and MPI_Comm_set_name: what this rank's errors, reports and traces call it. */
  get name(): string {
    return this.channel.name;
  }

  set name(name: string) {
    if (typeof name !== "string" || name === "" || name.length > LONGEST_NAME || /\p{Cc}/u.test(name)) {
      throw new MpiError(
        "MPI_ERR_ARG",
        `a name must be one line of 1 to ${LONGEST_NAME} characters, not ${shown(name)}`,
      );
    }
    this.channel.name = name;
  }

  /** MPI_Comm_compare. */
  compare(other: Membership): CommunicatorComparison {
    if (!(other instanceof Membership))
      throw new MpiError("MPI_ERR_COMM", `cannot compare with ${describeValue(other)}: pass a communicator`);
    if (other.channel === this.channel) return "ident";
    const results = [
      this.group.compare(other.group),
      this.groupOn(this.peers).compare(other.groupOn(other.peers)),
    ];
    if (results.includes("unequal")) return "unequal";
    return results.includes("similar") ? "similar" : "congruent";
  }

  /** MPI_Comm_free. It waits for no other rank, and calls that are pending go on to their end. */
  free(): void;
  free(ignored?: unknown): void {
    warnOfOptions("free", ignored, this.channel.endpoint);
    if (this.#permanent)
      throw new MpiError("MPI_ERR_COMM", `${this.name} cannot be freed: it lasts until the rank finalizes`);
    this.channel.free();
  }

  /** `using` frees the communicator, unless it is the world or self. */
  [Symbol.dispose](): void {
    if (!this.#permanent) this.free();
  }

  /** So does `await using`, which waits for nothing. */
  [Symbol.asyncDispose](): Promise<void> {
    this[Symbol.dispose]();
    return Promise.resolve();
  }

  /** MPI_Abort: ends the whole job with this exit code, or with 1 if the code would read as success. */
  abort(code = 1): Promise<never> {
    const exitCode = code & 0xff || 1;
    const detail = `rank ${this.channel.endpoint.rank} called abort(${code})`;
    this.runtime.abort(exitCode, new MpiError("MPI_ERR_PROC_ABORTED", detail));
    return new Promise(() => undefined);
  }

  /** @internal */
  groupOn({ start, size }: Side): Group {
    const { members, endpoint } = this.channel;
    return (this.#groups[start === 0 ? 0 : 1] ??= new Group(
      size === members.length ? members : members.slice(start, start + size),
      endpoint.rank,
    ));
  }

  /** @internal */
  checkSubgroup(value: unknown): Group {
    const group = checkGroup(value, "group");
    const strangers = group.difference(this.group).members;
    if (strangers.length === 0) return group;
    throw new MpiError(
      "MPI_ERR_GROUP",
      `the group holds the world's ${formatRanks(strangers)}, which ${this.name} lacks: derive it from its \`group\``,
    );
  }

  get #permanent(): boolean {
    return this.channel.id === WORLD_CONTEXT || this.channel.id === SELF_CONTEXT || this.joined;
  }
}
