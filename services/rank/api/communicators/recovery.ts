import { describeValue } from "../../../../lib/describe-value";
import { fromFailure, MpiError } from "../../../../lib/errors";
import { WORLD_CONTEXT } from "../../../../lib/protocol";
import type { Agreed } from "../../../../proto/generated/rankwire/internal/v1/coordinator";
import { openChild } from "../../construction/child";
import type { Communicator } from "./communicator";
import { WAIT_OPTIONS } from "../known-options";
import type { Abortable } from "../point-to-point/message-types";
import { PersistentCalls } from "../persistent-calls";

const ALL_BITS = -1;

function bitsOf(flag: unknown): number {
  if (typeof flag === "boolean") return flag ? ALL_BITS : 0;
  if (typeof flag === "number" && flag === (flag | 0)) return flag;
  throw new MpiError("MPI_ERR_ARG", `agree takes a boolean or a 32-bit integer, not ${describeValue(flag)}`);
}

/**
 * The calls of MPI's user-level fault mitigation (ULFM). They work in any job, but only one that is started with
 * `--fault-tolerant` outlives the death of a rank.
 */
export class RecoveryCalls extends PersistentCalls {
  #agreements = 0;

  /** MPIX_Comm_get_failed: the ranks that are known to have died, in the order of their deaths. */
  get failedRanks(): number[] {
    const { endpoint, members } = this.channel;
    return [...endpoint.failedPeers.keys()].map((peer) => members.indexOf(peer)).filter((rank) => rank >= 0);
  }

  /** MPIX_Comm_is_revoked. */
  get revoked(): boolean {
    return this.channel.mailbox.failure !== undefined;
  }

  /** MPIX_Comm_ack_failed: gives `failedRanks`, and lets receives from any source wait again until the next death. */
  acknowledgeFailures(): number[] {
    this.channel.mailbox.matcher.acknowledgeLosses();
    return this.failedRanks;
  }

  /** MPIX_Comm_revoke: every pending and later call, on all ranks, fails with MPI_ERR_REVOKED, but `agree` and `shrink`. */
  revoke(): void {
    const { name, rank } = this.channel;
    this.channel.revoke(
      new MpiError("MPI_ERR_REVOKED", `${name} is revoked, because rank ${rank} called revoke()`),
    );
  }

  /**
   * MPIX_Comm_agree: the AND of the ranks' flags, bit by bit for integers. Every survivor gets the same result,
   * whoever dies meanwhile. A rank that dies before it calls has no say, and is in `failedRanks` by the end.
   */
  agree(flag: boolean, options?: Abortable): Promise<boolean>;
  agree(flag: number, options?: Abortable): Promise<number>;
  agree(flag: boolean | number, options?: Abortable): Promise<boolean | number> {
    return this.#decide("agree", flag, options, ({ flags }) =>
      typeof flag === "boolean" ? flags !== 0 : flags,
    );
  }

  /** MPIX_Comm_shrink: a new communicator of the survivors, in their old order. It works on a revoked one too. */
  shrink(options?: Abortable): Promise<Communicator> {
    const { channel, runtime } = this;
    const suffix = `shrink${this.#agreements}`;
    const inherit = this.bequeathChoices();
    return this.#decide("shrink", true, options, ({ failed, context }) => {
      const gone = new Set(failed);
      const survivors = channel.members.filter((member) => !gone.has(member));
      return inherit(runtime.communicators.plain(openChild(channel, context, suffix, survivors)));
    });
  }

  /**
   * A new communicator of these ranks, in their order, and then of all that wait to join the job, which may be
   * none. It is their `world`. Ranks that have died stay in it, so `shrink` first.
   */
  grow(options?: Abortable): Promise<Communicator> {
    const { channel, runtime } = this;
    const suffix = `grow${this.#agreements}`;
    // It inherits no choice of algorithms, as the newcomers would not know it.
    return this.#decide("grow", true, options, ({ newcomers, context }) =>
      runtime.communicators.plain(openChild(channel, context, suffix, [...channel.members, ...newcomers])),
    );
  }

  /** A signal ends only this rank's wait. Its contribution stands, so that no other rank is left waiting. */
  #decide<T>(
    name: string,
    flag: unknown,
    options: Abortable | undefined,
    conclude: (agreed: Agreed) => T,
  ): Promise<T> {
    const { channel } = this;
    const { endpoint, id: context } = channel;
    WAIT_OPTIONS.check(name, options, endpoint);
    const ask = (): Promise<Agreed> => {
      if (!endpoint.channels.has(context))
        throw new MpiError("MPI_ERR_COMM", `${channel.name} has been freed`);
      const flags = bitsOf(flag);
      const members = context === WORLD_CONTEXT ? [] : [...channel.members];
      const sequence = this.#agreements++;
      const [shrink, grow] = [name === "shrink", name === "grow"];
      return endpoint.coordinator.agree({ context, sequence, members, flags, shrink, grow });
    };
    return endpoint.operations.start<T>(
      name,
      channel,
      options?.signal,
      (operation) => {
        operation.survivesRevoke = true;
        const finish = (agreed: Agreed): T => {
          if (agreed.failure) throw fromFailure(agreed.failure);
          return operation.ended ? (undefined as T) : conclude(agreed);
        };
        operation.follow(ask().then(finish));
      },
      () => void ask().catch(() => undefined),
    );
  }
}
