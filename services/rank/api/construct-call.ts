import { construct, type Plan } from "../construction/child";
import type { Channel } from "../messaging/channel";
import { checkKnownOptions } from "./known-options";
import type { Abortable } from "./point-to-point/message-types";

/** A constructor as a program calls it. A wrong option rejects the call before `prepare` sees any. */
export function constructCall<Made>(
  parent: Channel,
  call: Parameters<typeof checkKnownOptions>[0],
  options: Abortable | undefined,
  prepare: () => Plan<Made>,
): Promise<Made | undefined> {
  return construct(parent, call, options?.signal, () => {
    checkKnownOptions(call, options, parent.endpoint);
    return prepare();
  });
}
