/** A line whose text may still change. Undefined text is not known yet. */
export interface DraftLine {
  text: string | undefined;
  /** Its place in the file has gone by. */
  passed: boolean;
}

const BATCH_LINES = 4096;
/** A receive that stays unmatched holds back this many lines at most, and is then written where it is matched. */
const MOST_HELD_LINES = 1_000_000;

/** One rank's lines of a trace, in order, although a receive's source and size are learnt only later. */
export class TraceWriter {
  readonly #rank: number;
  readonly #write: (text: string) => void;
  #lines: DraftLine[] = [];

  constructor(rank: number, write: (text: string) => void) {
    this.#rank = rank;
    this.#write = write;
  }

  get last(): DraftLine | undefined {
    return this.#lines.at(-1);
  }

  add(text: string | undefined): DraftLine {
    if (this.#lines.length % BATCH_LINES === 0) this.flush(this.#lines.length >= MOST_HELD_LINES);
    const line = { text, passed: false };
    this.#lines.push(line);
    return line;
  }

  /** Writes up to the first line that is not known yet, or else `all` that are known. */
  flush(all: boolean): void {
    const unknown = all ? -1 : this.#lines.findIndex(({ text }) => text === undefined);
    const ready = this.#lines.splice(0, unknown < 0 ? Infinity : unknown);
    for (const line of ready) line.passed = true;
    const text = ready.map((line) => (line.text ? `${this.#rank} ${line.text}\n` : "")).join("");
    if (text !== "") this.#write(text);
  }
}
