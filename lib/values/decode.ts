import { bytesOf, ELEMENT_TYPES, type TypedArray } from "../element-types";
import { MpiError, messageOf } from "../errors";
import { allocatePayload, BUFFER_TYPE, storageOf } from "../payload";
import { ERROR_CLASSES, FIRST_SHAPE_TAG, MAX_DEPTH, SHAPE_SLOTS, Tag } from "./format";
import { Reader } from "./reader";

interface Shape {
  keys: string[];
  /** No key is inherited, like "__proto__", so assignment cannot reach a setter. */
  assignable: boolean;
}

/** The value that `encodeValue` captured. It shares no memory with `bytes`, which need not be trusted. */
export function decodeValue(bytes: Uint8Array): unknown {
  const decoder = new Decoder(bytes);
  try {
    const value = decoder.value(0);
    if (decoder.offsetBytes < bytes.length) throw new RangeError("more bytes follow it");
    return value;
  } catch (cause) {
    if (cause instanceof MpiError) throw cause;
    throw new MpiError(
      "MPI_ERR_TYPE",
      `a plain value is malformed at byte ${decoder.offsetBytes} (${messageOf(cause)}): ` +
        "check that every rank runs the same version of rankwire",
    );
  }
}

// Nothing is allocated on the word of a count: containers grow as their items arrive.
class Decoder extends Reader {
  readonly #objects: object[] = [];
  readonly #shapes: Shape[] = [];
  #shapeCount = 0;

  value(depth: number): unknown {
    const tag = this.byte();
    if (tag < FIRST_SHAPE_TAG) return tag;
    switch (tag) {
      case Tag.INT32:
        return this.int32();
      case Tag.FLOAT64:
        return this.float64();
      case Tag.LATIN1:
      case Tag.UTF16:
        return this.string(tag);
      case Tag.FALSE:
        return false;
      case Tag.TRUE:
        return true;
      case Tag.NULL:
        return null;
      case Tag.UNDEFINED:
        return undefined;
      case Tag.BIGINT:
        return BigInt(`0x${this.string()}`);
      case Tag.NEGATIVE_BIGINT:
        return -BigInt(`0x${this.string()}`);
      case Tag.REFERENCE:
        return this.#objects[this.count()] ?? malformed("a reference leads nowhere");
      default:
        return depth < MAX_DEPTH ? this.#object(tag, depth + 1) : malformed("it nests too deeply");
    }
  }

  #object(tag: number, depth: number): object {
    if (tag < FIRST_SHAPE_TAG + SHAPE_SLOTS) {
      return this.#record(this.#shapes[tag - FIRST_SHAPE_TAG] ?? malformed("an object has no keys"), depth);
    }
    switch (tag) {
      case Tag.OBJECT:
        return this.#record(this.#shape(), depth);
      case Tag.ARRAY: {
        const array = this.#start<unknown[]>([]);
        for (let left = this.count(); left > 0; left--) array.push(this.value(depth));
        return array;
      }
      case Tag.IRREGULAR_ARRAY: {
        // Starting from the greatest length makes V8 store no holes.
        const array = this.#start(new Array<unknown>(2 ** 32 - 1));
        array.length = this.count();
        return this.#fields(array, true, depth);
      }
      case Tag.NULL_PROTOTYPE:
        return this.#fields(this.#start(Object.create(null) as object), true, depth);
      case Tag.MAP: {
        const map = this.#start(new Map());
        for (let left = this.count(); left > 0; left--) map.set(this.value(depth), this.value(depth));
        return map;
      }
      case Tag.SET: {
        const set = this.#start(new Set());
        for (let left = this.count(); left > 0; left--) set.add(this.value(depth));
        return set;
      }
      case Tag.DATE:
        return this.#start(new Date(this.float64()));
      case Tag.ERROR:
        return this.#error(depth);
      case Tag.TYPED_ARRAY:
        return this.#start(this.#typedArray());
      default:
        return malformed(`tag ${tag} is unknown`);
    }
  }

  #shape(): Shape {
    const shape: Shape = { keys: [], assignable: true };
    for (let left = this.count(); left > 0; left--) {
      const key = this.string();
      shape.keys.push(key);
      if (Object.hasOwn(Object.prototype, key)) shape.assignable = false;
    }
    return (this.#shapes[this.#shapeCount++ % SHAPE_SLOTS] = shape);
  }

  #record({ keys, assignable }: Shape, depth: number): object {
    const record = this.#start<Record<string, unknown>>({});
    for (const key of keys) {
      if (assignable) record[key] = this.value(depth);
      else define(record, key, this.value(depth), true);
    }
    return record;
  }

  #error(depth: number): Error {
    const create = ERROR_CLASSES.get(this.string()) ?? malformed("an error's class is unknown");
    const error = this.#start(create());
    for (const key of Object.getOwnPropertyNames(error)) Reflect.deleteProperty(error, key);
    return this.#fields(this.#fields(error, false, depth), true, depth);
  }

  #typedArray(): TypedArray {
    const type = this.byte();
    const bytes = this.span(this.count());
    if (type >= ELEMENT_TYPES.length && type !== BUFFER_TYPE) malformed(`element type ${type} is unknown`);
    if (bytes.length % storageOf(type).bytes !== 0) malformed("an array ends within an element");
    const array = allocatePayload(type, bytes.length);
    bytesOf(array).set(bytes);
    return array;
  }

  #fields<T extends object>(object: T, enumerable: boolean, depth: number): T {
    for (let left = this.count(); left > 0; left--)
      define(object, this.string(), this.value(depth), enumerable);
    return object;
  }

  #start<T extends object>(object: T): T {
    this.#objects.push(object);
    return object;
  }
}

function define(object: object, key: string, value: unknown, enumerable: boolean): void {
  Object.defineProperty(object, key, { value, enumerable, writable: true, configurable: true });
}

function malformed(problem: string): never {
  throw new RangeError(problem);
}
