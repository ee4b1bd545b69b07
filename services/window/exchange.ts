// The Exchange method: it joins a rank's spliced gRPC call to the shard.
import type { SplicedMethod } from "../../lib/grpc/splice/server";
import { borrowBytes, returnBytes } from "../../lib/rma/buffer-pool";
import { readRequest } from "../../lib/rma/codec/requests";
import { writeResponse } from "../../lib/rma/codec/responses";
import { BULK_BYTES, type ExchangeResponse } from "../../lib/rma/messages";
import { EXCHANGE_PATH, lendingEach, SplicedMessage } from "../../lib/rma/spliced-messages";
import type { Shard } from "./core/shard";

function snapshot(view: Uint8Array): Uint8Array {
  const copy = borrowBytes(view.length);
  copy.set(view);
  return copy;
}

/** Bulk data is a view of a part, which later commands may change while a slow rank has yet to read it. */
function outgoing(response: ExchangeResponse): SplicedMessage<ExchangeResponse> {
  const last = response.replies.at(-1);
  let copy: Uint8Array | undefined;
  if (last?.changes && last.changes.operands.length >= BULK_BYTES)
    copy = last.changes.operands = snapshot(last.changes.operands);
  else if (last && last.data.length >= BULK_BYTES) copy = last.data = snapshot(last.data);
  return new SplicedMessage(response, writeResponse, copy && (() => returnBytes(copy)));
}

export function exchangeMethod(shard: Pick<Shard, "connect">): SplicedMethod {
  return {
    path: EXCHANGE_PATH,
    answer(incoming) {
      const { call } = incoming;
      const stream = shard.connect((response) => {
        call.send(outgoing(response));
        if (response.failure) call.end();
      });
      incoming.accept({
        onMessage: lendingEach((message) => stream.receive(readRequest(message))),
        onEnd: () => stream.end(),
      });
    },
  };
}
