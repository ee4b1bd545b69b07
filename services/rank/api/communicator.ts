import type { TypedArray } from "../../../lib/element-types";
import { MpiError } from "../../../lib/errors";
import { allgatherValues, barrierOn } from "../collectives/primitives";
import { signatureOf } from "../messaging/signature";
import { createWindow, partOf, partOver } from "../rma/create";
import type { OpenWindow } from "../rma/open-window";
import { checkInteger } from "./arguments";
import { CollectiveCalls } from "./collective-calls";
import type { Abortable } from "./message-types";
import { Window } from "./window";

export interface SplitOptions extends Abortable {
  /** Ranks of one colour form one communicator. A rank with `undefined` joins none. */
  color: number | undefined;
  /** Orders the new ranks; ties keep the old order. */
  key?: number | undefined;
}

/** A group of ranks with a private space of messages: MPI_Comm. */
export class Communicator extends CollectiveCalls {
  /** MPI_Comm_dup: the same ranks, with messages that never mix with this communicator's. */
  dup(options?: Abortable): Promise<Communicator> {
    const { endpoint, id, members, name, rank, size } = this.channel;
    const inherit = this.bequeathChoices();
    return this.channel.collective("dup", options?.signal, () => ({
      signature: signatureOf("dup"),
      run: async (link) => {
        await barrierOn(link);
        const context = await endpoint.coordinator.allocateContext({
          parent: id,
          sequence: link.sequence,
          colour: 0,
          askers: size,
        });
        const channel = endpoint.openChannel(context, `${name}.dup${link.sequence}`, members, rank);
        return inherit(new Communicator(this.runtime, channel));
      },
    }));
  }

  /** MPI_Comm_split. */
  split(options: SplitOptions & { color: number }): Promise<Communicator>;
  split(options: SplitOptions): Promise<Communicator | undefined>;
  split(options?: SplitOptions): Promise<Communicator | undefined> {
    const { endpoint, id, members, name, rank } = this.channel;
    return this.channel.collective("split", options?.signal, () => {
      const { MAX_SAFE_INTEGER } = Number;
      const colour =
        options?.color === undefined
          ? -1
          : checkInteger(options.color, "color", 0, MAX_SAFE_INTEGER, "MPI_ERR_ARG");
      const key = checkInteger(options?.key ?? 0, "key", -MAX_SAFE_INTEGER, MAX_SAFE_INTEGER, "MPI_ERR_ARG");
      return {
        signature: signatureOf("split"),
        run: async (link) => {
          const choices = (await allgatherValues(link, [colour, key])) as [number, number][];
          if (colour < 0) return undefined;
          const mates = [...choices.keys()]
            .filter((mate) => choices[mate]![0] === colour)
            .sort((a, b) => choices[a]![1] - choices[b]![1]);
          const context = await endpoint.coordinator.allocateContext({
            parent: id,
            sequence: link.sequence,
            colour,
            askers: mates.length,
          });
          const channel = endpoint.openChannel(
            context,
            `${name}.split${link.sequence}[${colour}]`,
            mates.map((mate) => members[mate]!),
            mates.indexOf(rank),
          );
          return new Communicator(this.runtime, channel);
        },
      };
    });
  }

  /** MPI_Win_create: a window whose part on this rank starts as `array`, which is its `local` copy. */
  createWindow<A extends TypedArray>(
    array: A,
    options?: Abortable,
  ): Promise<Window<A> & { readonly local: A }> {
    const { channel, runtime } = this;
    const parts = { windows: runtime.windows, allgather: allgatherValues, signal: options?.signal };
    const wrap = (window: OpenWindow): Window<A> & { readonly local: A } =>
      new Window(runtime, window) as never;
    return createWindow(channel, "createWindow", parts, () => partOver(array), wrap);
  }

  /** MPI_Win_allocate: a window whose part on this rank is `length` zeros, with no local copy. */
  allocateWindow<A extends TypedArray>(
    type: new (length: number) => A,
    length: number,
    options?: Abortable,
  ): Promise<Window<A>> {
    const { channel, runtime } = this;
    const parts = { windows: runtime.windows, allgather: allgatherValues, signal: options?.signal };
    return createWindow(
      channel,
      "allocateWindow",
      parts,
      () => partOf(type, length),
      (window) => new Window<A>(runtime, window),
    );
  }

  /** MPI_Comm_free. It waits for no other rank, and calls that are pending go on to their end. */
  free(): void {
    this.channel.free();
    this.releaseCollectives();
  }

  /** MPI_Abort: ends the whole job with this exit code, or with 1 if the code would read as success. */
  abort(code = 1): Promise<never> {
    const exitCode = code & 0xff || 1;
    const detail = `rank ${this.channel.endpoint.rank} called abort(${code})`;
    this.runtime.abort(exitCode, new MpiError("MPI_ERR_PROC_ABORTED", detail));
    return new Promise(() => undefined);
  }
}
