import { MpiError } from "../../../../lib/errors";
import type { Data } from "../../../../proto/generated/rankwire/v1/data";
import type { SyncResponse } from "../../../../proto/generated/rankwire/v1/windows";
import { openWindowOf, type Window } from "../../api/windows/window";
import { readElementType } from "../arrays";
import { ClientCopy } from "../client-copy";
import { readOp } from "../read-data";
import type { DataWriter } from "../write-data";
import { type CallContext, type Calls, done } from "./call";

type Making = "createWindow" | "allocateWindow" | "freeWindow";
type RmaCallName = "put" | "get" | "accumulate" | "getAccumulate" | "fetchAndOp" | "compareAndSwap";
type Synchronization = "fence" | "lock" | "unlock" | "lockAll" | "unlockAll" | "flush" | "flushAll" | "sync";

function element(data: Data | undefined, field: string, { read }: CallContext): number | bigint {
  const value = read.optional(data);
  if (typeof value === "number" || typeof value === "bigint") return value;
  throw new MpiError(
    "MPI_ERR_TYPE",
    `\`${field}\` must be one element, such as {"value": 1} or {"bigint": "1"}`,
  );
}

const copies = new WeakMap<Window, ClientCopy>();

function changesOf(window: Window, write: DataWriter): SyncResponse {
  const { offsets = [], blocks } = copies.get(window)?.takeChanges() ?? {};
  return { offsets, blocks: write.each(blocks) };
}

export const WINDOW_CALLS: Calls<Making | RmaCallName | Synchronization> = {
  async createWindow({ data, noLocks, privateCopy }, { generation, served, read }) {
    generation.checkRoom();
    const local = read.array(data);
    const copy = privateCopy ? new ClientCopy(local) : undefined;
    const window = await served.communicator.createWindow(local, { noLocks });
    if (copy) copies.set(window, copy);
    return { window: generation.addWindow(window) };
  },

  async allocateWindow({ type, length, noLocks }, { generation, served }) {
    generation.checkRoom();
    const window = await served.communicator.allocateWindow(readElementType(type).Array, length, { noLocks });
    return { window: generation.addWindow(window) };
  },

  async freeWindow({ window }, { generation, write }) {
    const held = generation.window(window);
    // A window that has failed is freed too, though the call rejects.
    await held.free().finally(() => openWindowOf(held).freed && generation.windows.delete(window));
    return changesOf(held, write);
  },

  put: ({ window, data, target, offset }, { generation, read }) =>
    done(generation.window(window).put(read.array(data), { target, offset })),

  get: async ({ window, target, offset, extent }, { generation, write }) => ({
    data: write.write(await generation.window(window).get({ target, offset, count: extent?.value })),
  }),

  accumulate: ({ window, data, op, target, offset }, { generation, read }) =>
    done(generation.window(window).accumulate(read.array(data), readOp(op), { target, offset })),

  async getAccumulate({ window, data, op, target, offset }, { generation, read, write }) {
    const old = generation.window(window).getAccumulate(read.array(data), readOp(op), { target, offset });
    return { data: write.write(await old) };
  },

  async fetchAndOp({ window, data, op, target, offset }, context) {
    const value = element(data, "data", context);
    const old = context.generation.window(window).fetchAndOp(value, readOp(op), { target, offset });
    return { data: context.write.write(await old) };
  },

  async compareAndSwap({ window, expected, data, target, offset }, context) {
    const [compared, value] = [element(expected, "expected", context), element(data, "data", context)];
    const old = context.generation.window(window).compareAndSwap(compared, value, { target, offset });
    return { data: context.write.write(await old) };
  },

  async sync({ window, blocks, offsets }, { generation, read, write }) {
    const held = generation.window(window);
    const copy = copies.get(held);
    if (!copy) throw new MpiError("MPI_ERR_ARG", "Sync needs a window that was created with `private_copy`");
    copy.store(
      offsets,
      blocks.map((block) => read.array(block)),
    );
    await held.sync();
    return changesOf(held, write);
  },

  // A client stores only through Sync, which publishes at once.
  fence: ({ window, noPrecede, noSucceed, noPut }, { generation }) =>
    done(generation.window(window).fence({ noPrecede, noSucceed, noPut, noStore: true })),

  lock: ({ window, target, shared }, { generation, signal }) =>
    done(generation.window(window).lock(target, { shared, signal })),
  unlock: ({ window, target }, { generation }) => done(generation.window(window).unlock(target)),
  lockAll: ({ window }, { generation, signal }) => done(generation.window(window).lockAll({ signal })),
  unlockAll: ({ window }, { generation }) => done(generation.window(window).unlockAll()),
  flush: ({ window, target }, { generation }) => done(generation.window(window).flush(target)),
  flushAll: ({ window }, { generation }) => done(generation.window(window).flushAll()),
};
