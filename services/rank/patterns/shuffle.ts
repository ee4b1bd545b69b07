import { types } from "node:util";
import { crc32 } from "node:zlib";
import { describeValue } from "../../../lib/describe-value";
import { MpiError } from "../../../lib/errors";
import { decodeValue, encodeValue } from "../../../lib/values";
import type { Communicator } from "../api/communicators/communicator";
import { channelOf } from "../api/communicators/state";
import { checkKnownOptions } from "../api/known-options";
import type { Abortable } from "../api/point-to-point/message-types";
import { privately } from "./privately";

/** Keys are equal as in a Map. */
export type ShuffleKey = string | number | bigint | boolean | null;

/** Options of shuffle. All ranks pass the same. */
export interface ShuffleOptions<Key, Value> extends Abortable {
  /** Merges two values of one key, in any order. Each key then comes once, after the last round. */
  combine?: ((left: Value, right: Value) => Value) | undefined;
  /** The rank that gets a key's records. Defaults to a hash of the key. */
  owner?: ((key: Key) => number) | undefined;
}

/** What a rank aims to send in a round. Each owner gets an even share of that, so it bounds what a rank receives too. */
const ROUND_BYTES = 2 ** 20;
/** The first round finds out how large the records are. */
const FIRST_PARCEL_RECORDS = 4;
const PARCEL_GROWTH = 16;
/** How many parts of one value `weightOf` looks at. That also ends its walk of a cycle. */
const MOST_WEIGHED_PARTS = 64;

/** A quick, low guess at a value's bytes. */
function weightOf(value: unknown): number {
  if (typeof value !== "object") return typeof value === "string" ? value.length : 1;
  const parts: unknown[] = [value];
  let weight = 0;
  for (const part of parts) {
    if (typeof part === "string") weight += part.length;
    else if (ArrayBuffer.isView(part)) weight += part.byteLength;
    else if (typeof part === "object" && part !== null) {
      const inner: unknown[] = Array.isArray(part)
        ? part
        : types.isMap(part) || types.isSet(part)
          ? [...part.values()]
          : Object.values(part);
      weight += inner.length;
      for (let at = 0; at < inner.length && parts.length < MOST_WEIGHED_PARTS; at++) parts.push(inner[at]);
    }
  }
  return weight;
}

function checkRecord(record: unknown): void {
  if (!Array.isArray(record) || record.length !== 2)
    throw new MpiError(
      "MPI_ERR_ARG",
      `a record of shuffle is a pair [key, value], not ${describeValue(record)}`,
    );
  const key: unknown = record[0];
  if (key === null || /^(string|number|bigint|boolean)$/.test(typeof key)) return;
  const kinds = "a string, a number, a bigint, a boolean or null";
  throw new MpiError("MPI_ERR_TYPE", `a key of shuffle is ${kinds}, not ${describeValue(key)}`);
}

/** The records for one owner in one round. */
class Parcel<Key, Value> {
  readonly keys: Key[] = [];
  readonly values: Value[] = [];
  readonly #places = new Map<Key, number>();
  readonly #combine: ShuffleOptions<Key, Value>["combine"];

  constructor(combine: ShuffleOptions<Key, Value>["combine"]) {
    this.#combine = combine;
  }

  add(key: Key, value: Value): void {
    const place = this.#combine && this.#places.get(key);
    if (place !== undefined) return void (this.values[place] = this.#combine!(this.values[place]!, value));
    if (this.#combine) this.#places.set(key, this.keys.length);
    this.keys.push(key);
    this.values.push(value);
  }

  get pairs(): [Key, Value][] {
    return this.keys.map((key, place) => [key, this.values[place]!]);
  }
}

/** Cuts a rank's records into rounds of about ROUND_BYTES. */
async function* roundsOf<Key extends ShuffleKey, Value>(
  records: Iterable<readonly [Key, Value]> | AsyncIterable<readonly [Key, Value]>,
  size: number,
  { combine, owner = (key) => crc32(String(key)) % size }: ShuffleOptions<Key, Value>,
): AsyncGenerator<Uint8Array[]> {
  const begin = (): Parcel<Key, Value>[] => Array.from({ length: size }, () => new Parcel(combine));
  // The count of records goes by the last round's, and so misses records that grow.
  const weights = new Float64Array(size);
  let parcels = begin();
  let mostRecords = FIRST_PARCEL_RECORDS;
  const fills = (record: readonly [Key, Value]): boolean => {
    checkRecord(record);
    const rank = owner(record[0]);
    const parcel = Number.isInteger(rank) ? parcels[rank] : undefined;
    if (parcel === undefined)
      throw new MpiError(
        "MPI_ERR_RANK",
        `\`owner\` must give a rank from 0 to ${size - 1}, not ${describeValue(rank)}`,
      );
    const { length } = parcel.keys;
    parcel.add(record[0], record[1]);
    if (parcel.keys.length === length) return false;
    weights[rank]! += weightOf(record[0]) + weightOf(record[1]);
    return parcel.keys.length >= mostRecords || weights[rank]! >= ROUND_BYTES / size;
  };
  const seal = (): Uint8Array[] => {
    const round = parcels.map(({ keys, values }) => encodeValue([keys, values]));
    const largest = Math.max(...round.map(({ length }) => length));
    const fullest = Math.max(1, ...parcels.map(({ keys }) => keys.length));
    mostRecords = Math.ceil(fullest * Math.min(ROUND_BYTES / size / largest, PARCEL_GROWTH));
    weights.fill(0);
    parcels = begin();
    return round;
  };
  if (Symbol.asyncIterator in records) {
    for await (const record of records) if (fills(record)) yield seal();
  } else for (const record of records) if (fills(record)) yield seal();
  yield seal();
}

/**
 * Sends each `[key, value]` of every rank to the rank that owns its key, in rounds of bounded size, and gives this
 * rank's in batches. It is collective, and every rank must run its loop to the end.
 */
export function shuffle<Key extends ShuffleKey, Value>(
  world: Communicator,
  records: Iterable<readonly [Key, Value]> | AsyncIterable<readonly [Key, Value]>,
  options?: ShuffleOptions<Key, Value>,
): AsyncGenerator<[Key, Value][], void, undefined> {
  checkKnownOptions("shuffle", options, channelOf(world).endpoint);
  const { combine, owner, signal } = options ?? {};
  if (
    typeof records !== "object" ||
    !(Symbol.iterator in Object(records) || Symbol.asyncIterator in Object(records))
  )
    throw new MpiError(
      "MPI_ERR_ARG",
      `the records of shuffle must be iterable, not ${describeValue(records)}`,
    );
  for (const [name, given] of Object.entries({ combine, owner })) {
    if (given !== undefined && typeof given !== "function")
      throw new MpiError("MPI_ERR_ARG", `\`${name}\` must be a function, not ${describeValue(given)}`);
  }

  return privately(world, "shuffle", signal, async function* (own) {
    const rounds = roundsOf(records, own.size, { combine, owner });
    let arrived = new Parcel<Key, Value>(combine);
    let unfinished: unknown = "it left its loop early";
    try {
      for (;;) {
        const { value: round } = (await rounds.next()) as IteratorResult<Uint8Array[], undefined>;
        // A rank that has run out sends nothing, and the shuffle ends when all do.
        const parcels = await own.alltoall<Uint8Array | undefined>(
          round ?? Array<undefined>(own.size).fill(undefined),
        );
        if (parcels.every((parcel) => parcel === undefined)) break;
        for (const parcel of parcels) {
          const [keys = [], values = []] = parcel ? (decodeValue(parcel) as [Key[], Value[]]) : [];
          keys.forEach((key, place) => arrived.add(key, values[place]!));
        }
        if (combine || arrived.keys.length === 0) continue;
        yield arrived.pairs;
        arrived = new Parcel(combine);
      }
      unfinished = undefined;
    } catch (error) {
      throw (unfinished = error);
    } finally {
      if (unfinished !== undefined) channelOf(own).revokeFor("gave it up", unfinished);
      await rounds.return(undefined);
    }
    if (arrived.keys.length > 0) yield arrived.pairs;
  });
}
