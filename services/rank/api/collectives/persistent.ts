import { isTypedArray } from "../../../../lib/element-types";
import type { CollectiveState } from "../../collectives/calls/call";
import { persistentState } from "../../collectives/calls/persistent";
import { construct } from "../../construction/child";
import { planDuplicate } from "../../construction/plans";
import type { Channel, PreparedCollective } from "../../messaging/channel";
import type { Operation } from "../../messaging/operation";
import type { Abortable } from "../point-to-point/message-types";
import { type Init, PersistentCollective } from "../requests/persistent-request";
import type { CollectiveOptionNames } from "./collective-options";

/** The lists of counts, places and views are copied, so that the caller may reuse them. */
function fixedCopy<Options extends object>(options: Options | undefined): Options {
  const copy: Record<string, unknown> = { ...options };
  for (const [name, value] of Object.entries(copy))
    if (Array.isArray(value) || (name !== "into" && isTypedArray(value)))
      copy[name] = Array.from(value as unknown[]);
  return copy as Options;
}

/**
 * Makes a persistent collective on the communicator whose state is `shared`. It has a channel of its own, because MPI
 * lets each rank start its persistent collectives in another order.
 */
export function initCollective<Options extends Abortable, Result>(
  shared: CollectiveState,
  kind: string,
  names: CollectiveOptionNames,
  options: Options | undefined,
  prepare: (
    state: CollectiveState,
    operation: Operation,
    options: Options,
  ) => PreparedCollective<unknown, unknown>,
): Init<Result> {
  const parent = shared.channel;
  return construct(parent, `${kind}Init`, options?.signal, (initialization) => {
    if (options !== undefined) names.checkInit(options);
    const [state, fixed] = [persistentState(shared), fixedCopy(options)];
    // This sends nothing, but refuses bad arguments and chooses the algorithm.
    prepare(state, initialization, fixed);
    const prepareStart = (operation: Operation): PreparedCollective<unknown, unknown> =>
      prepare(state, operation, fixed);
    return planDuplicate(parent, (channel: Channel) => {
      const dependants = (parent.dependants ??= new Set()).add(channel);
      return new PersistentCollective(
        channel,
        (signal) => channel.collective(kind, signal, prepareStart) as Promise<Result>,
        () => {
          dependants.delete(channel);
          channel.free();
          state.release();
        },
      );
    });
  }) as Init<Result>;
}
