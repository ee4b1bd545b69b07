// All that a replica does in Redis is one script. A hold on a window runs one step at a time and numbers them,
// so a step that is sent again after a lost connection changes nothing, and a gap shows that Redis lost its state.

/** Part of every key, so that copies of the package with another layout never read each other's state. */
const LAYOUT_VERSION = 1;

/** Followed by a store's name: the channel on which it hears which window to read again. */
export const WAKE_CHANNEL_PREFIX = "rankwire:wake:";

export type Change =
  | {
      kind: "arrive";
      epoch: number;
      rank: number;
      flags: number;
      targets: readonly number[];
      counts: readonly number[];
    }
  | { kind: "acquire" | "release"; id: string; joins: readonly string[]; abandons?: number | undefined };

export interface Step {
  /** The store's name, a space, and a number. */
  readonly hold: string;
  /** Counts from 1. The first opens the hold, and 0 closes it. */
  readonly number: number;
  /** The window's key, which is the message of a wake-up. */
  readonly window: string;
  readonly size: number;
  readonly expiryMs: number;
  readonly changes: readonly Change[];
  /** The fence whose outcome the hold awaits, or -1. */
  readonly epoch: number;
  readonly waiting: readonly { id: string; yieldsTo: readonly string[]; target: number }[];
}

/**
 * Null if the state is lost. `outcome` is "" or the JSON of [counts, flags, last rank]. `granted` holds lock IDs, and
 * `heirs` those of them that follow a holder who died.
 */
export type StepResult = [name: string, outcome: string, granted: string[], heirs: string[]] | null;

/** The hash of counters, and the sorted set of lock lanes and holds. One hash tag keeps them in one slot. */
export function keysOf(window: string): [string, string] {
  const stem = `rankwire:v${LAYOUT_VERSION}:{${window}}`;
  return [`${stem}:state`, `${stem}:lanes`];
}

// All scores in `lanes` are 0, so its members sort as text: a lane's name, a space, and a padded order.
export const STEP_SCRIPT = `
local state, lanes = KEYS[1], KEYS[2]
local step = cjson.decode(ARGV[1])
local hold = 'hold ' .. step.hold

local function holds()
  return redis.call('ZRANGEBYLEX', lanes, '[hold ', '(hold!')
end

local function take(field)
  local value = redis.call('HGET', state, field)
  if value then redis.call('HDEL', state, field) end
  return value or '0'
end

if step.number == 0 then
  redis.call('HDEL', state, hold)
  redis.call('ZREM', lanes, hold)
  if #holds() == 0 then redis.call('DEL', state, lanes) end
  return false
end

if step.number == 1 then
  redis.call('HSETNX', state, 'name', step.hold)
  redis.call('HSETNX', state, 'epoch', 0)
  redis.call('HSETNX', state, hold, 0)
  redis.call('ZADD', lanes, 0, hold)
end
local last = tonumber(redis.call('HGET', state, hold))
if not last or step.number > last + 1 or not redis.call('ZSCORE', lanes, hold) then return false end
local epoch = tonumber(redis.call('HGET', state, 'epoch'))
local wake = false

local function arrive(change)
  for i, target in ipairs(change.targets) do
    redis.call('HINCRBY', state, 'count ' .. target, change.counts[i])
  end
  if change.flags ~= 0 then redis.call('HSET', state, 'flags ' .. change.rank, change.flags) end
  if redis.call('HINCRBY', state, 'arrived', 1) < step.size then return end
  local counts, flags = {}, {}
  for rank = 0, step.size - 1 do
    counts[rank + 1] = take('count ' .. rank)
    flags[rank + 1] = take('flags ' .. rank)
  end
  epoch = epoch + 1
  local outcome = '[[' .. table.concat(counts, ',') .. '],[' .. table.concat(flags, ',') .. '],' .. change.rank .. ']'
  redis.call('HSET', state, 'epoch', epoch, 'arrived', 0, 'outcome', outcome)
  wake = true
end

local function acquire(change)
  local order = string.format('%016d', redis.call('HINCRBY', state, 'order', 1))
  redis.call('HSET', state, 'lock ' .. change.id, order)
  for _, lane in ipairs(change.joins) do redis.call('ZADD', lanes, 0, lane .. ' ' .. order) end
end

local function release(change)
  local order = take('lock ' .. change.id)
  for _, lane in ipairs(change.joins) do redis.call('ZREM', lanes, lane .. ' ' .. order) end
  redis.call('HDEL', state, 'heir ' .. change.id)
  if change.abandons then redis.call('ZADD', lanes, 0, 'abandoned ' .. change.abandons) end
  wake = true
end

if step.number == last + 1 then
  for _, change in ipairs(step.changes) do
    if change.kind == 'acquire' then acquire(change)
    elseif change.kind == 'release' then release(change)
    elseif change.epoch == epoch then arrive(change)
    else return false end
  end
  redis.call('HSET', state, hold, step.number)
end
redis.call('PEXPIRE', state, step.expiryMs)
redis.call('PEXPIRE', lanes, step.expiryMs)

if wake then
  for _, other in ipairs(holds()) do
    if other ~= hold then
      redis.call('PUBLISH', '${WAKE_CHANNEL_PREFIX}' .. string.match(other, '^hold (%S+)'), step.window)
    end
  end
end

-- A target of -1 is every target. The note of an heir stays, for a step that is sent again.
local function inherits(waiter)
  for _, mark in ipairs(redis.call('ZRANGEBYLEX', lanes, '[abandoned ', '(abandoned!')) do
    local target = tonumber(string.sub(mark, 11))
    if target == waiter.target or target == -1 or waiter.target == -1 then
      redis.call('ZREM', lanes, mark)
      redis.call('HSET', state, 'heir ' .. waiter.id, 1)
    end
  end
  return redis.call('HEXISTS', state, 'heir ' .. waiter.id) == 1
end

local granted, heirs = {}, {}
for _, waiter in ipairs(step.waiting) do
  local order = redis.call('HGET', state, 'lock ' .. waiter.id)
  if not order then return false end
  local first = true
  for _, lane in ipairs(waiter.yieldsTo) do
    first = first and
      #redis.call('ZRANGEBYLEX', lanes, '[' .. lane .. ' ', '(' .. lane .. ' ' .. order, 'LIMIT', 0, 1) == 0
  end
  if first then granted[#granted + 1] = waiter.id end
  if first and inherits(waiter) then heirs[#heirs + 1] = waiter.id end
end
local outcome = step.epoch >= 0 and step.epoch == epoch - 1 and redis.call('HGET', state, 'outcome') or ''
return { redis.call('HGET', state, 'name'), outcome, granted, heirs }
`;
