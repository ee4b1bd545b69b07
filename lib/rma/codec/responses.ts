// ExchangeResponse of window.proto. Generated code does the parts that are rare.
import { Failure } from "../../../proto/generated/rankwire/internal/v1/failure";
import { Delay } from "../../../proto/generated/rankwire/internal/v1/window";
import { type ExchangeResponse, plainReply, type Reply } from "../messages";
import { readBatch, writeBatch } from "./batches";
import { FieldReader, type FieldWriter, lengthKey, numberKey } from "./fields";

const REPLY = lengthKey(1);
/** Of a response, and of a reply. */
const FAILURE = lengthKey(2);

const ID = numberKey(1);
const DATA = lengthKey(3);
const CHANGES = lengthKey(4);
const PARTIAL = numberKey(5);
const DELAY = lengthKey(6);

export function writeResponse(writer: FieldWriter, { replies, failure }: ExchangeResponse): void {
  if (failure) writer.bytes(FAILURE, Failure.encode(failure).finish());
  for (const reply of replies) {
    const start = writer.begin(REPLY);
    writer.number(ID, reply.id);
    if (reply.partial) writer.number(PARTIAL, 1);
    if (reply.failure) writer.bytes(FAILURE, Failure.encode(reply.failure).finish());
    if (reply.delay) writer.bytes(DELAY, Delay.encode(reply.delay).finish());
    // These two come last, so that bulk data ends the message.
    if (reply.data.length > 0) writer.bytes(DATA, reply.data);
    if (reply.changes) {
      const changes = writer.begin(CHANGES);
      writeBatch(writer, reply.changes);
      writer.end(changes);
    }
    writer.end(start);
  }
}

/** Its bytes are views of `message`. */
export function readResponse(message: Uint8Array): ExchangeResponse {
  const reader = new FieldReader(message);
  const response: ExchangeResponse = { replies: [], failure: undefined };
  while (reader.hasMore) {
    const key = reader.number();
    if (key === REPLY) response.replies.push(readReply(reader));
    else if (key === FAILURE) response.failure = Failure.decode(reader.bytes());
    else reader.refuse(key);
  }
  return response;
}

function readReply(reader: FieldReader): Reply {
  const reply = plainReply(0);
  const outer = reader.enter();
  while (reader.hasMore) {
    const key = reader.number();
    if (key === ID) reply.id = reader.number();
    else if (key === CHANGES) {
      const inner = reader.enter();
      reply.changes = readBatch(reader);
      reader.leave(inner);
    } else if (key === DATA) reply.data = reader.bytes();
    else if (key === PARTIAL) reply.partial = reader.number() !== 0;
    else if (key === DELAY) reply.delay = Delay.decode(reader.bytes());
    else if (key === FAILURE) reply.failure = Failure.decode(reader.bytes());
    else reader.refuse(key);
  }
  reader.leave(outer);
  return reply;
}
