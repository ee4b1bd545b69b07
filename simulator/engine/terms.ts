// How a message travels and what it costs, by the rules of SimGrid's SMPI.
import { costOf } from "../platform/cost-curve";
import type { Platform } from "../platform/platform";

export interface Terms {
  /** On the links. */
  readonly bytes: number;
  /** The sender goes on without waiting for the transfer. */
  readonly detached: boolean;
  /** The transfer starts with no receive posted. */
  readonly eager: boolean;
  readonly senderSeconds: number;
  readonly receiverSeconds: number;
}

export interface SendManner {
  readonly mode: "standard" | "synchronous" | "buffered";
  readonly blocking: boolean;
}

export const BLOCKING_SEND: SendManner = { mode: "standard", blocking: true };

/** By the name of the call. Every other call that sends does so as `send` does. */
export const MANNERS: ReadonlyMap<string, SendManner> = new Map([
  ["ssend", { mode: "synchronous", blocking: true }],
  ["bsend", { mode: "buffered", blocking: true }],
  ["start send", { mode: "standard", blocking: false }],
  ["start ssend", { mode: "synchronous", blocking: false }],
  ["start bsend", { mode: "buffered", blocking: false }],
]);

export function termsOf(platform: Platform, { mode, blocking }: SendManner, bytes: number): Terms {
  const detached = mode === "buffered" || (mode === "standard" && bytes < platform.sendIsDetachedThresh);
  const paysOs = detached || mode === "synchronous";
  return {
    bytes,
    detached,
    eager: mode !== "synchronous" && bytes < platform.asyncSmallThresh,
    senderSeconds: blocking ? (paysOs ? costOf(platform.os, bytes) : 0) : costOf(platform.ois, bytes),
    receiverSeconds: detached ? costOf(platform.or, bytes) : 0,
  };
}
