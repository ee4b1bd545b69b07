// The lease thread loads this file at every rank's start, so it imports nothing.
import type { CallFacts } from "../ports/observer";

const ENTRIES = 8;
/** Name, scope, peer, tag and sequence. */
const FIELDS = 5;
const NONE = -1;
// The header: how many calls were noted, the first whose names are intact, and how often the event loop was seen.
const CALLS = 0;
const FIRST_INTACT = 1;
const TURNS = 2;
const ENDS_WITH_JOB = 3;
const HEADER = 4;
const NUMBERS = HEADER + ENTRIES * FIELDS;
const TEXT_BYTES = 8192;
/** With its length, a name fits in 256 bytes. */
const NAME_BYTES = 255;

/** A loop of these is a wait, and no progress. */
function isPoll(name: string): boolean {
  return name === "iprobe" || name === "improbe" || name.startsWith("test");
}

/**
 * A rank's latest calls, in shared memory, so that its lease thread can read them while the rank computes. One
 * thread writes. A reader may see half of an entry, which only garbles a line of `rankwire status`.
 */
export class Journal {
  readonly buffer: SharedArrayBuffer;
  readonly #numbers: Float64Array;
  readonly #text: Buffer;
  /** Where each name stands in the text. Polls are NONE. */
  readonly #offsets = new Map<string, number>();
  readonly #scopeOffsets = new Map<string, number>();
  #textLength = 0;
  /** Of the latest call, which the next one mostly repeats. */
  #name = "";
  #scopeName = "";
  #nameOffset = NONE;
  #scopeOffset = NONE;

  constructor(buffer = new SharedArrayBuffer(8 * NUMBERS + TEXT_BYTES)) {
    this.buffer = buffer;
    this.#numbers = new Float64Array(buffer, 0, NUMBERS);
    this.#text = Buffer.from(buffer, 8 * NUMBERS);
  }

  get calls(): number {
    return this.#numbers[CALLS]!;
  }

  get turns(): number {
    return this.#numbers[TURNS]!;
  }

  /** The process exists for the job alone, so the lease thread may end it. A server that embeds a rank does not. */
  get endsWithJob(): boolean {
    return this.#numbers[ENDS_WITH_JOB] === 1;
  }

  set endsWithJob(ends: boolean) {
    this.#numbers[ENDS_WITH_JOB] = Number(ends);
  }

  noteTurn(): void {
    this.#numbers[TURNS]!++;
  }

  note({ name, scope, peer, tag, sequence }: CallFacts): void {
    if (name !== this.#name || scope.name !== this.#scopeName) this.#lookUp(name, scope.name);
    if (this.#nameOffset === NONE) return;
    const numbers = this.#numbers;
    const at = HEADER + (numbers[CALLS]!++ % ENTRIES) * FIELDS;
    numbers[at] = this.#nameOffset;
    numbers[at + 1] = this.#scopeOffset;
    numbers[at + 2] = peer ?? NONE;
    numbers[at + 3] = tag ?? NONE;
    numbers[at + 4] = sequence ?? NONE;
  }

  /** Oldest first, such as "send(peer 1, tag 0) on world". */
  recent(): string[] {
    const { calls } = this;
    const entries: string[] = [];
    for (let call = Math.max(this.#numbers[FIRST_INTACT]!, calls - ENTRIES); call < calls; call++) {
      const at = HEADER + (call % ENTRIES) * FIELDS;
      const [name, scope, peer, tag, sequence] = this.#numbers.subarray(at, at + FIELDS);
      const facts = [peer !== NONE && `peer ${peer!}`, tag !== NONE && `tag ${tag!}`].filter(Boolean);
      const number = sequence === NONE ? "" : ` #${sequence!}`;
      entries.push(`${this.#read(name!)}(${facts.join(", ")})${number} on ${this.#read(scope!)}`);
    }
    return entries;
  }

  #lookUp(name: string, scopeName: string): void {
    if (this.#textLength > TEXT_BYTES - 2 * (NAME_BYTES + 1)) this.#startAfresh();
    this.#name = name;
    this.#scopeName = scopeName;
    this.#nameOffset = this.#offsets.get(name) ?? this.#intern(this.#offsets, name, isPoll(name));
    this.#scopeOffset =
      this.#scopeOffsets.get(scopeName) ?? this.#intern(this.#scopeOffsets, scopeName, false);
  }

  #intern(offsets: Map<string, number>, name: string, isSkipped: boolean): number {
    const offset = isSkipped ? NONE : this.#textLength;
    offsets.set(name, offset);
    if (!isSkipped)
      this.#textLength += 1 + (this.#text[offset] = this.#text.write(name, offset + 1, NAME_BYTES));
    return offset;
  }

  #read(offset: number): string {
    return this.#text.toString("utf8", offset + 1, offset + 1 + this.#text[offset]!);
  }

  /** A program with thousands of communicators fills the text. The entries so far go with their names. */
  #startAfresh(): void {
    this.#offsets.clear();
    this.#scopeOffsets.clear();
    this.#textLength = 0;
    this.#numbers[FIRST_INTACT] = this.calls;
  }
}
