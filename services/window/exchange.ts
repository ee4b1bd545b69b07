// The Exchange method: it joins a rank's spliced gRPC call to the shard.
import { copyBytes } from "../../lib/copy-bytes";
import type { SplicedMethod } from "../../lib/grpc/splice/server";
import { borrowBytes, returnBytes } from "../../lib/rma/buffer-pool";
import { readRequest } from "../../lib/rma/codec/requests";
import { writeResponse } from "../../lib/rma/codec/responses";
import { BULK_BYTES, type ExchangeResponse } from "../../lib/rma/messages";
import { EXCHANGE_PATH, lendingEach, SplicedMessage } from "../../lib/rma/spliced-messages";
import { lendView } from "./core/lent-views";
import type { Shard } from "./core/shard";

/** A response that ends with a view of a part. `replace` puts a copy in the view's place. */
class BulkResponse extends SplicedMessage<ExchangeResponse> {
  readonly #takeCopy: () => void;
  #copy: Uint8Array | undefined = undefined;

  constructor(response: ExchangeResponse, view: Uint8Array, replace: (copy: Uint8Array) => void) {
    super(response, writeResponse);
    this.#takeCopy = (): void => {
      if (this.#copy) return;
      endLoan();
      copyBytes(view, (this.#copy = borrowBytes(view.length)));
      replace(this.#copy);
    };
    const endLoan = lendView(view, this.#takeCopy);
  }

  override writeHead(target: Buffer, offset: number): number {
    this.#takeCopy();
    return super.writeHead(target, offset);
  }

  override sent(): void {
    returnBytes(this.#copy!);
  }
}

function outgoing(response: ExchangeResponse): SplicedMessage<ExchangeResponse> {
  const last = response.replies.at(-1);
  const changes = last?.changes;
  if (changes && changes.operands.length >= BULK_BYTES)
    return new BulkResponse(response, changes.operands, (copy) => (changes.operands = copy));
  if (last && last.data.length >= BULK_BYTES)
    return new BulkResponse(response, last.data, (copy) => (last.data = copy));
  return new SplicedMessage(response, writeResponse);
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
