// MPI's user-level fault mitigation (ULFM), and the growth of a job. The coordinator decides each agreement.
import { describeValue } from "../../../../lib/describe-value";
import { fromFailure, MpiError } from "../../../../lib/errors";
import { WORLD_CONTEXT } from "../../../../lib/protocol";
import type { Agreed } from "../../../../proto/generated/rankwire/internal/v1/coordinator";
import { openChild } from "../../construction/child";
import type { Channel } from "../../messaging/channel";
import { WAIT_OPTIONS } from "../known-options";
import type { Abortable } from "../point-to-point/message-types";
import type { Make } from "./constructors";
import type { CommunicatorState } from "./state";

const ALL_BITS = -1;

function bitsOf(flag: unknown): number {
  if (typeof flag === "boolean") return flag ? ALL_BITS : 0;
  if (typeof flag === "number" && flag === (flag | 0)) return flag;
  throw new MpiError("MPI_ERR_ARG", `agree takes a boolean or a 32-bit integer, not ${describeValue(flag)}`);
}

export function failedRanksOf({ endpoint, members }: Channel): number[] {
  return [...endpoint.failedPeers.keys()].map((peer) => members.indexOf(peer)).filter((rank) => rank >= 0);
}

export function revoke(channel: Channel): void {
  const { name, rank } = channel;
  channel.revoke(new MpiError("MPI_ERR_REVOKED", `${name} is revoked, because rank ${rank} called revoke()`));
}

export function agree(state: CommunicatorState, flag: unknown, options?: Abortable): Promise<unknown> {
  return decide(state, "agree", flag, options, ({ flags }) =>
    typeof flag === "boolean" ? flags !== 0 : flags,
  );
}

export function shrink<Made>(state: CommunicatorState, make: Make<Made>, options?: Abortable): Promise<Made> {
  const { channel } = state;
  const suffix = `shrink${state.agreements}`;
  return decide(state, "shrink", true, options, ({ failed, context }) => {
    const gone = new Set(failed);
    const survivors = channel.members.filter((member) => !gone.has(member));
    return make(openChild(channel, context, suffix, survivors));
  });
}

export function grow<Made>(state: CommunicatorState, make: Make<Made>, options?: Abortable): Promise<Made> {
  const { channel } = state;
  const suffix = `grow${state.agreements}`;
  return decide(state, "grow", true, options, ({ newcomers, context }) =>
    make(openChild(channel, context, suffix, [...channel.members, ...newcomers])),
  );
}

/** A signal ends only this rank's wait. Its contribution stands, so that no other rank is left waiting. */
function decide<T>(
  state: CommunicatorState,
  name: string,
  flag: unknown,
  options: Abortable | undefined,
  conclude: (agreed: Agreed) => T,
): Promise<T> {
  const { channel } = state;
  const { endpoint, id: context } = channel;
  WAIT_OPTIONS.check(name, options, endpoint);
  const ask = (): Promise<Agreed> => {
    if (!endpoint.channels.has(context)) throw new MpiError("MPI_ERR_COMM", `${channel.name} has been freed`);
    const flags = bitsOf(flag);
    const members = context === WORLD_CONTEXT ? [] : [...channel.members];
    const sequence = state.agreements++;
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
