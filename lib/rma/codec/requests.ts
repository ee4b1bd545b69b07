// ExchangeRequest of window.proto. Generated code, which is several times slower, does what is sent once a window.
import {
  Create,
  type Fence,
  Hello,
  type Lock,
  type Ranks,
} from "../../../proto/generated/rankwire/internal/v1/window";
import type { CommandAction, Command, ExchangeRequest } from "../messages";
import { readBatch, writeBatch } from "./batches";
import { FieldReader, type FieldWriter, lengthKey, numberKey } from "./fields";

const HELLO = lengthKey(1);
const COMMAND = lengthKey(2);

const ID = numberKey(1);
const CONTEXT = numberKey(2);
const ORIGIN = numberKey(3);
const TARGET = numberKey(4);
const EPOCH = numberKey(5);
const REFRESH = numberKey(6);
const TRACE = lengthKey(7);

/** In the order of their fields. */
const ACTIONS: readonly CommandAction["$case"][] = [
  ...([
    "operate",
    "publish",
    "fence",
    "lock",
    "unlock",
    "sync",
    "post",
    "start",
    "complete",
    "wait",
  ] as const),
  ...(["create", "discard", "attach", "evict", "test"] as const),
];
const FIRST_ACTION_FIELD = 8;
const KEYS = new Map(ACTIONS.map((name, index) => [name, lengthKey(FIRST_ACTION_FIELD + index)]));
const NAMES = new Map([...KEYS].map(([name, key]) => [key, name]));

const FLAGS = numberKey(1);
const TARGETS = lengthKey(2);
const COUNTS = lengthKey(3);

const TICKET = numberKey(1);
const SHARED = numberKey(2);
const ALL = numberKey(3);

const RANKS = lengthKey(1);

export function writeRequest(writer: FieldWriter, { hello, commands }: ExchangeRequest): void {
  if (hello) writer.bytes(HELLO, Hello.encode(hello).finish());
  for (const command of commands) {
    const start = writer.begin(COMMAND);
    writer.number(ID, command.id);
    writer.number(CONTEXT, command.context);
    writer.number(ORIGIN, command.origin);
    writer.number(TARGET, command.target);
    writer.number(EPOCH, command.epoch);
    if (command.refresh) writer.number(REFRESH, 1);
    if (command.trace) writer.bytes(TRACE, command.trace);
    if (command.action) writeAction(writer, command.action);
    writer.end(start);
  }
}

function writeAction(writer: FieldWriter, { $case, value }: CommandAction): void {
  const key = KEYS.get($case)!;
  if ($case === "create") return writer.bytes(key, Create.encode(value).finish());
  const start = writer.begin(key);
  if ($case === "operate" || $case === "publish") writeBatch(writer, value);
  else if ($case === "fence") {
    writer.number(FLAGS, value.flags);
    writer.packed(TARGETS, value.targets);
    writer.packed(COUNTS, value.counts);
  } else if ($case === "lock" || $case === "unlock") {
    writer.number(TICKET, value.ticket);
    if (value.shared) writer.number(SHARED, 1);
    if (value.all) writer.number(ALL, 1);
  } else if ("ranks" in value) writer.packed(RANKS, value.ranks);
  writer.end(start);
}

/** Its bytes are views of `message`. */
export function readRequest(message: Uint8Array): ExchangeRequest {
  const reader = new FieldReader(message);
  const request: ExchangeRequest = { hello: undefined, commands: [] };
  while (reader.hasMore) {
    const key = reader.number();
    if (key === COMMAND) request.commands.push(readCommand(reader));
    else if (key === HELLO) request.hello = Hello.decode(reader.bytes());
    else reader.refuse(key);
  }
  return request;
}

function readCommand(reader: FieldReader): Command {
  const command: Command = {
    id: 0,
    context: 0,
    origin: 0,
    target: 0,
    epoch: 0,
    refresh: false,
    trace: undefined,
    action: undefined,
  };
  const outer = reader.enter();
  while (reader.hasMore) {
    const key = reader.number();
    if (key === ID) command.id = reader.number();
    else if (key === CONTEXT) command.context = reader.number();
    else if (key === ORIGIN) command.origin = reader.number();
    else if (key === TARGET) command.target = reader.number();
    else if (key === EPOCH) command.epoch = reader.number();
    else if (key === REFRESH) command.refresh = reader.number() !== 0;
    else if (key === TRACE) command.trace = reader.bytes();
    else command.action = readAction(reader, NAMES.get(key) ?? reader.refuse(key));
  }
  reader.leave(outer);
  return command;
}

function readAction(reader: FieldReader, $case: CommandAction["$case"]): CommandAction {
  if ($case === "create") return { $case, value: Create.decode(reader.bytes()) };
  const outer = reader.enter();
  let action: CommandAction;
  if ($case === "operate" || $case === "publish") action = { $case, value: readBatch(reader) };
  else if ($case === "fence") action = { $case, value: readFence(reader) };
  else if ($case === "lock" || $case === "unlock") action = { $case, value: readLock(reader) };
  else if ($case === "post" || $case === "wait" || $case === "test" || $case === "evict")
    action = { $case, value: readRanks(reader) };
  else action = { $case, value: reader.hasMore ? reader.refuse(reader.number()) : {} };
  reader.leave(outer);
  return action;
}

function readFence(reader: FieldReader): Fence {
  const fence: Fence = { flags: 0, targets: [], counts: [] };
  while (reader.hasMore) {
    const key = reader.number();
    if (key === TARGETS) reader.packed(fence.targets);
    else if (key === COUNTS) reader.packed(fence.counts);
    else if (key === FLAGS) fence.flags = reader.number();
    else reader.refuse(key);
  }
  return fence;
}

function readLock(reader: FieldReader): Lock {
  const lock: Lock = { ticket: 0, shared: false, all: false };
  while (reader.hasMore) {
    const key = reader.number();
    if (key === TICKET) lock.ticket = reader.number();
    else if (key === SHARED) lock.shared = reader.number() !== 0;
    else if (key === ALL) lock.all = reader.number() !== 0;
    else reader.refuse(key);
  }
  return lock;
}

function readRanks(reader: FieldReader): Ranks {
  const ranks: number[] = [];
  while (reader.hasMore) {
    const key = reader.number();
    if (key === RANKS) reader.packed(ranks);
    else reader.refuse(key);
  }
  return { ranks };
}
