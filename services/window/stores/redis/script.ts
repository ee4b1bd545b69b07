// A window is one hash: a record for each shard's hold, the counter that orders lock requests, and a name. All that a
// hold does is one script, its step, which stores its record and reads the others. A step may run twice.

/** The version keeps apart copies of the package that have another layout. */
const PREFIX = "rankwire:v2";

/** Followed by a store's name: the channel on which it gets other shards' records. */
export const CHANNEL_PREFIX = `${PREFIX}:records:`;

export function keyOf(window: string): string {
  return `${PREFIX}:${window}`;
}

export interface ScriptInput {
  /** The store's name, a slash, and a number. */
  readonly hold: string;
  /** Counts the hold's steps from 1. */
  readonly version: number;
  /** The key goes when all of its holds are closed. */
  readonly isClosed: boolean;
  /** Publishes the record to the other holds. So does a step that finds the one before it missing. */
  readonly isNews: boolean;
  readonly renews: boolean;
  readonly expiryMs: number;
  /** The window's name, unless it has one. */
  readonly name: string;
  /** The counter goes up by `orders`, from at least `lastOrder`. */
  readonly orders: number;
  readonly lastOrder: number;
  /** Each is won by the first hold that makes it. */
  readonly claims: readonly string[];
}

/** `entries` are those of the other holds, and `won` the step's own claims that it has won. */
export type StepResult = [name: string, lastOrder: number, entries: string[], won: string[]];

interface StoredRecord {
  readonly hold: string;
  readonly version: number;
  /** The record. */
  readonly json: string;
}

/** An entry is "HOLD VERSION open|closed JSON". A message on a channel is the receiving hold, a space, and an entry. */
export function parseEntry(text: string): StoredRecord {
  const [head, hold, version] = /^(\S+) (\d+) \w+ /.exec(text)!;
  return { hold: hold!, version: Number(version), json: text.slice(head.length) };
}

/** Takes a `ScriptInput` and a record, both as JSON. */
export const STEP_SCRIPT = `
local key, step = KEYS[1], cjson.decode(ARGV[1])
local entry = string.format('%s %d %s ', step.hold, step.version, step.isClosed and 'closed' or 'open') .. ARGV[2]

local name, order, storedVersion, isOver = step.name, step.lastOrder, 0, step.isClosed
local peers, entries = {}, {}
local fields = redis.call('HGETALL', key)
for i = 1, #fields, 2 do
  local field, value = fields[i], fields[i + 1]
  if field == 'name' then name = value
  elseif field == 'order' then order = math.max(order, tonumber(value))
  elseif field == step.hold then storedVersion = tonumber(string.match(value, ' (%d+)'))
  elseif string.find(field, '/', 1, true) then
    peers[#peers + 1], entries[#entries + 1] = field, value
    isOver = isOver and string.match(value, ' (%a+)') == 'closed'
  end
end
-- A step from a connection that was cut may come after its successor. Nobody reads its answer.
if storedVersion > step.version then return false end

order = order + step.orders
redis.call('HSET', key, step.hold, entry, 'order', order, 'name', name)
if step.renews or storedVersion == 0 then redis.call('PEXPIRE', key, step.expiryMs) end

local won = {}
for _, claim in ipairs(step.claims) do
  local field = 'heir ' .. claim
  if (redis.call('HGET', key, field) or step.hold) == step.hold then
    redis.call('HSET', key, field, step.hold)
    won[#won + 1] = claim
  end
end

if step.isNews or storedVersion ~= step.version - 1 then
  for _, peer in ipairs(peers) do
    redis.call('PUBLISH', '${CHANNEL_PREFIX}' .. string.match(peer, '^[^/]+'), peer .. ' ' .. entry)
  end
end
if isOver then redis.call('DEL', key) end
return { name, order, entries, won }
`;

/** Fails if a step would, for want of a right, of memory or of a primary. It publishes "" on the channel in ARGV. */
export const PROBE_SCRIPT = `
redis.call('HSET', KEYS[1], 'probe', 1)
redis.call('PEXPIRE', KEYS[1], 1000)
redis.call('HGET', KEYS[1], 'probe')
redis.call('HGETALL', KEYS[1])
redis.call('DEL', KEYS[1])
return redis.call('PUBLISH', ARGV[1], '')
`;
