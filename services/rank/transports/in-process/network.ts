import { LinkedList } from "../../../../lib/linked-list";
import { setImmediate } from "../../../../lib/timer";
import type { Frame } from "../../ports/frames";
import type { FrameReceiver, Transport } from "../../ports/transport";

/** Runs tasks later and in order. The lanes that one factory makes may pass each other. */
export type Lane = (task: () => void) => void;

/** Lanes that run their tasks in the next turn of the event loop. */
export function promptLane(): Lane {
  const tasks = new LinkedList<() => void>();
  const drain = (): void => {
    for (let remaining = tasks.size; remaining > 0; remaining--) tasks.shift()!();
    if (tasks.size > 0) setImmediate(drain);
    else scheduled = false;
  };
  let scheduled = false;
  return (task) => {
    tasks.push(task);
    if (!scheduled) setImmediate(drain);
    scheduled = true;
  };
}

export type FrameTap = (from: number, to: number, frame: Frame) => void;

/** Carries frames between ranks of one thread, each pair's in a lane of its own. */
export class InProcessNetwork {
  readonly #receivers = new Map<number, FrameReceiver>();
  readonly #newLane: () => Lane;
  readonly #tap: FrameTap | undefined;

  constructor(newLane: () => Lane, tap?: FrameTap) {
    this.#newLane = newLane;
    this.#tap = tap;
  }

  /** Every rank must listen before any frame is sent. */
  transport(rank: number): Transport {
    const lanes = new Map<number, Lane>();
    return {
      listen: (receiver) => void this.#receivers.set(rank, receiver),
      send: (peer, frame, departure) => {
        const lane = lanes.get(peer) ?? this.#newLane();
        lanes.set(peer, lane);
        this.#tap?.(rank, peer, frame);
        lane(() => {
          // As on a real link, the frame leaves some time before it arrives.
          const copy = frame.clone();
          copy.bytes &&= copy.bytes.slice();
          lane(() => {
            const { bytes } = copy;
            this.#receivers.get(peer)?.onFrame(rank, copy);
            // The port lends the bytes for the call only, and this shows up code that keeps them.
            bytes?.fill(0xdd);
          });
          departure?.departed();
        });
      },
      close: () => void this.#receivers.delete(rank),
    };
  }
}
