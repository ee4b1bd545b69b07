import { describeValue } from "../../../../lib/describe-value";
import { MpiError } from "../../../../lib/errors";
import { type Bridge, joinGroups, meetOtherGroup, type News } from "../../construction/across-groups";
import { openChild } from "../../construction/child";
import { signatureOf } from "../../messaging/signature";
import { checkTag } from "../arguments";
import type { Communicator } from "./communicator";
import type { IntercommOptions } from "./constructor-options";
import type { Intercommunicator } from "./intercommunicator";
import { checkKnownOptions } from "../known-options";
import { checkRank } from "../list-arguments";

export function createIntercomm(
  local: Communicator,
  options: IntercommOptions | undefined,
): Promise<Intercommunicator> {
  const { channel, runtime } = local;
  const leader = options?.localLeader ?? 0;
  const bridge = local.rank === leader ? bridgeOrError(local, options) : undefined;
  let begun = false;
  const request = channel.collective<News, Intercommunicator>(
    "createIntercomm",
    options?.signal,
    (operation) => {
      checkKnownOptions("createIntercomm", options, channel.endpoint);
      return {
        signature: signatureOf("createIntercomm", { root: checkRank(leader, "localLeader", local.size) }),
        run(link) {
          begun = true;
          return meetOtherGroup(link, bridge);
        },
        finish(news) {
          const { context, members, firstSize } = joinGroups(channel, news);
          const suffix = `createIntercomm${operation.sequence!}`;
          return runtime.communicators.inter(openChild(channel, context, suffix, members), firstSize);
        },
      };
    },
  );
  // A call that was over before it began must not leave the other group waiting either.
  const { failure } = channel.mailbox;
  // eslint-disable-next-line @typescript-eslint/no-unnecessary-condition -- `run` starts within the call
  if (!begun && failure && bridge && !(bridge instanceof MpiError)) bridge.channel.revoke(failure);
  return request;
}

function bridgeOrError(local: Communicator, options: IntercommOptions | undefined): Bridge | MpiError {
  try {
    const peer = options?.peer;
    if (peer?.sideline === undefined) {
      throw new MpiError(
        "MPI_ERR_COMM",
        `the leader's \`peer\` is ${describeValue(peer)}: pass a communicator that holds both leaders`,
      );
    }
    peer.channel.checkUsable();
    const remoteLeader = checkRank(options?.remoteLeader, "remoteLeader", peer.size);
    if (local.channel.members.includes(peer.channel.members[remoteLeader]!)) {
      throw new MpiError(
        "MPI_ERR_RANK",
        `\`remoteLeader\` is rank ${remoteLeader} of ${peer.name}, which is in this group: name the other's leader`,
      );
    }
    return { sideline: peer.sideline, channel: peer.channel, remoteLeader, tag: checkTag(options?.tag ?? 0) };
  } catch (error) {
    return error as MpiError;
  }
}
