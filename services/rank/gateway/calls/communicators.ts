import { MpiError } from "../../../../lib/errors";
import { channelOf } from "../../api/communicators/state";
import { toCallError } from "../errors";
import { type Calls, done } from "./call";

const MAX_REASON_LENGTH = 500;

type Names = "info" | "dup" | "split" | "free" | "revoke" | "finalize" | "abort";

export const COMMUNICATOR_CALLS: Calls<Names> = {
  info: (_, { generation, served }) => ({
    rank: served.communicator.rank,
    size: served.communicator.size,
    job: generation.session.roster.job,
    generation: generation.id,
    nextSequence: served.nextSequence,
    lastLabel: served.lastLabel,
    lastRequestId: served.lastRequestId,
    revoked: served.revoked && toCallError(served.revoked),
    communicators: [...generation.communicators.keys()],
    windows: [...generation.windows.keys()],
    isProgram: generation.servesProgram,
  }),

  async dup(_, { generation, served }) {
    generation.checkRoom();
    return { communicator: generation.addCommunicator(await served.communicator.dup()) };
  },

  async split({ membership, key }, { generation, served }) {
    generation.checkRoom();
    const part = await served.communicator.split({ color: membership?.value, key });
    if (part === undefined) return { communicator: "", rank: 0, size: 0 };
    return { communicator: generation.addCommunicator(part), rank: part.rank, size: part.size };
  },

  free(_, { generation, served, options }) {
    if (!generation.communicators.has(options.communicator))
      throw new MpiError("MPI_ERR_ARG", "the world and self cannot be freed: set `options.communicator`");
    served.communicator.free();
    generation.communicators.delete(options.communicator);
    return {};
  },

  revoke({ reason }, { generation, served }) {
    const given = reason.slice(0, MAX_REASON_LENGTH) || "its client gave no reason";
    channelOf(served.communicator).revokeFor("called Revoke", given);
    generation.retireIfSpent();
    return {};
  },

  finalize(_, { generation }) {
    generation.isFinalizing = true;
    return done(generation.finalize());
  },

  abort({ exitCode, error, stack }, { generation }) {
    if (error === "") void generation.world.communicator.abort(exitCode || 1);
    else generation.fail(exitCode, error, stack);
    return done(generation.ended);
  },
};
