import { types } from "node:util";
import { describeValue } from "../describe-value";
import { bytesOf, isTypedArray, type TypedArray } from "../element-types";
import { arrayPayload } from "../payload";
import { builtinClassOf } from "./classes";
import { ERROR_CLASSES, FIRST_SHAPE_TAG, MAX_DEPTH, SHAPE_SLOTS, Tag } from "./format";
import { ObjectNumbers } from "./object-numbers";
import { Refusal, stepTo } from "./refusal";
import { Writer } from "./writer";

type PlainObject = Record<string, unknown>;

const CHANGED = "changed while it was read: send a copy";
const HIDDEN_ERROR_FIELDS = ["stack", "message", "name", "cause", "errors"];

/** Captures a plain value. Throws MPI_ERR_TYPE, naming the place, for one that would not arrive as it is. */
export function encodeValue(value: unknown): Uint8Array {
  try {
    const encoder = new Encoder(typeof value === "object" ? 128 : 16);
    encoder.value(value, 0);
    return encoder.finish();
  } catch (thrown) {
    const error = Refusal.below("data", thrown);
    throw error instanceof Refusal ? error.toMpiError() : error;
  }
}

class Encoder extends Writer {
  #numbers: ObjectNumbers | undefined;
  readonly #shapes: string[][] = [];
  #shapeCount = 0;
  /** By depth: the slot of the latest record, which the next one mostly shares. */
  readonly #latestSlots: (number | undefined)[] = [];

  value(value: unknown, depth: number): void {
    if (typeof value === "number") this.#number(value);
    else if (typeof value === "string") this.string(value);
    else if (value === null) this.byte(Tag.NULL);
    else if (typeof value === "object") this.#object(value, depth + 1);
    else if (typeof value === "boolean") this.byte(value ? Tag.TRUE : Tag.FALSE);
    else if (value === undefined) this.byte(Tag.UNDEFINED);
    else if (typeof value === "bigint") {
      this.byte(value < 0n ? Tag.NEGATIVE_BIGINT : Tag.BIGINT);
      this.string((value < 0n ? -value : value).toString(16));
    } else throw Refusal.of(value);
  }

  #number(value: number): void {
    if ((value | 0) !== value || Object.is(value, -0)) {
      this.byte(Tag.FLOAT64);
      this.float64(value);
    } else if (value < 0 || value >= FIRST_SHAPE_TAG) {
      this.byte(Tag.INT32);
      this.int32(value);
    } else this.byte(value);
  }

  #object(object: object, depth: number): void {
    const number = (this.#numbers ??= new ObjectNumbers()).visit(object);
    if (number !== undefined) return this.#header(Tag.REFERENCE, number);
    if (depth > MAX_DEPTH) throw new Refusal(`nests deeper than ${MAX_DEPTH} levels: flatten it`);
    const prototype = Object.getPrototypeOf(object) as object | null;
    if (prototype === null) {
      refuseSymbolKeys(object);
      this.byte(Tag.NULL_PROTOTYPE);
      return this.#fields(object, Object.keys(object), depth);
    }
    const name = prototype === Object.prototype ? "Object" : builtinClassOf(prototype);
    if (name === undefined) throw Refusal.of(object);
    if (name !== "Object" && isTypedArray(object)) return this.#typedArray(object);
    // Node marks its errors with symbols of its own.
    if (ERROR_CLASSES.has(name)) return this.#error(object, name, depth);
    if (name === "Object") this.#record(object as PlainObject, depth);
    else if (Array.isArray(object)) this.#array(object, depth);
    else this.#container(object, depth);
    refuseSymbolKeys(object);
  }

  #record(record: PlainObject, depth: number): void {
    const keys = this.#shape(record, depth);
    let count = 0;
    // Unlike Object.keys and Object.values, `for in` makes no arrays.
    for (const key in record) {
      if (!Object.prototype.hasOwnProperty.call(record, key)) continue;
      if (key !== keys[count++]) throw new Refusal(CHANGED);
      try {
        this.value(record[key], depth);
      } catch (thrown) {
        throw Refusal.below(stepTo(key), thrown);
      }
    }
    if (count !== keys.length) throw new Refusal(CHANGED);
  }

  /** Writes the record's keys, or the slot that has them. */
  #shape(record: PlainObject, depth: number): readonly string[] {
    let slot = this.#latestSlots[depth] ?? -1;
    if (slot < 0 || !hasKeys(record, this.#shapes[slot]!)) {
      const keys = Object.keys(record);
      slot = this.#latestSlots[depth] = slotOf(keys, this.#shapes);
      if (slot < 0) {
        this.#shapes[this.#shapeCount++ % SHAPE_SLOTS] = keys;
        this.#header(Tag.OBJECT, keys.length);
        for (const key of keys) this.string(key);
        return keys;
      }
    }
    this.byte(FIRST_SHAPE_TAG + slot);
    return this.#shapes[slot]!;
  }

  #array(array: unknown[], depth: number): void {
    // Unlike Object.keys, this finds holes and named properties without making a string of each index.
    const values = Object.values(array);
    if (values.length !== array.length || hasHole(array)) {
      this.#header(Tag.IRREGULAR_ARRAY, array.length);
      return this.#fields(array, Object.keys(array), depth);
    }
    this.#header(Tag.ARRAY, values.length);
    this.#items(values, depth, elementStep);
  }

  #container(object: object, depth: number): void {
    if (!types.isMap(object) && !types.isSet(object) && !types.isDate(object)) throw Refusal.of(object);
    const [key] = Object.keys(object);
    if (key !== undefined) {
      const problem = `is a property on ${describeValue(object)}, and would be lost: send it separately`;
      throw Refusal.below(stepTo(key), new Refusal(problem));
    }
    if (types.isDate(object)) {
      this.byte(Tag.DATE);
      this.float64(object.getTime());
    } else if (types.isSet(object)) {
      this.#header(Tag.SET, object.size);
      this.#items([...object], depth, (i) => `.values()[${i}]`);
    } else {
      const items: unknown[] = [];
      (object as Map<unknown, unknown>).forEach((value, key) => items.push(key, value));
      this.#header(Tag.MAP, items.length / 2);
      this.#items(items, depth, (i) =>
        i % 2 ? `.get(${describeValue(items[i - 1])})` : `.keys()[${i / 2}]`,
      );
    }
  }

  #error(error: object, className: string, depth: number): void {
    const keys = Object.keys(error);
    const hidden = HIDDEN_ERROR_FIELDS.filter((key) => Object.hasOwn(error, key) && !keys.includes(key));
    this.byte(Tag.ERROR);
    this.string(className);
    this.#fields(error, hidden, depth);
    this.#fields(error, keys, depth);
  }

  #typedArray(array: TypedArray): void {
    this.byte(Tag.TYPED_ARRAY);
    this.#header(arrayPayload(array).type, array.byteLength);
    this.span(array.byteLength).set(bytesOf(array));
  }

  #items(items: unknown[], depth: number, step: (index: number) => string): void {
    let i = 0;
    try {
      for (; i < items.length; i++) this.value(items[i], depth);
    } catch (thrown) {
      throw Refusal.below(step(i), thrown);
    }
  }

  #fields(object: object, keys: string[], depth: number): void {
    this.count(keys.length);
    for (const key of keys) {
      this.string(key);
      try {
        this.value((object as PlainObject)[key], depth);
      } catch (thrown) {
        throw Refusal.below(stepTo(key), thrown);
      }
    }
  }

  #header(tag: number, count: number): void {
    this.byte(tag);
    this.count(count);
  }
}

const elementStep = (index: number): string => `[${index}]`;

function hasKeys(record: PlainObject, keys: readonly string[]): boolean {
  let count = 0;
  for (const key in record)
    if (key !== keys[count++] || !Object.prototype.hasOwnProperty.call(record, key)) return false;
  return count === keys.length;
}

function slotOf(keys: string[], shapes: string[][]): number {
  for (let slot = 0; slot < shapes.length; slot++) {
    const shape = shapes[slot]!;
    if (shape.length !== keys.length) continue;
    let same = 0;
    while (same < keys.length && shape[same] === keys[same]) same++;
    if (same === keys.length) return slot;
  }
  return -1;
}

function hasHole(array: unknown[]): boolean {
  return array.includes(undefined) && array.findIndex((_, i) => !(i in array)) >= 0;
}

function refuseSymbolKeys(object: object): void {
  for (const symbol of Object.getOwnPropertySymbols(object)) {
    if (!Object.prototype.propertyIsEnumerable.call(object, symbol)) continue;
    throw Refusal.below(`[${String(symbol)}]`, new Refusal("has a symbol for a key: use a string"));
  }
}
