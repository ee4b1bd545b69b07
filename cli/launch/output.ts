import type { Readable, Writable } from "node:stream";

const NEWLINE = 0x0a;
const LINE_END = Buffer.from("\n");

/** A longer line is passed on in pieces, and another rank's line may then break it. */
export const MAX_LINE_BYTES = 16 * 2 ** 20;

/** On a terminal, an unfinished line this old is a prompt or a progress bar, and is shown. */
const PROMPT_DELAY_MS = 200;

type OutputStream = Writable & { readonly isTTY?: boolean };

/** Merges the output of many ranks into one stream, in whole lines. */
export class MergedOutput {
  readonly #target: OutputStream;
  /** Whoever wrote last, if it stopped in mid-line. */
  #lineOwner: object | undefined;
  readonly #paused = new Set<Readable>();
  #isBroken = false;
  #isDraining = false;

  constructor(target: OutputStream, onBroken: (error: NodeJS.ErrnoException) => void) {
    this.#target = target;
    target.on("drain", () => this.#resumeSources());
    target.on("error", (error) => {
      if (this.#isBroken) return;
      this.#isBroken = true;
      this.#resumeSources();
      onBroken(error);
    });
  }

  /** Forwards `source` with `tag` before each line. Resolves when the source has closed. */
  forward(source: Readable, tag: string): Promise<void> {
    const tagBytes = Buffer.from(tag);
    let held: Buffer[] = [];
    let heldBytes = 0;
    let promptTimer: NodeJS.Timeout | undefined;

    const hold = (bytes: Buffer): void => {
      if (bytes.length > 0) held.push(bytes);
      heldBytes += bytes.length;
    };
    const release = (): void => {
      clearTimeout(promptTimer);
      promptTimer = undefined;
      const hasRoom = heldBytes === 0 || this.#write(source, Buffer.concat(held), tagBytes);
      if (!hasRoom && !this.#isDraining) this.#paused.add(source.pause());
      held = [];
      heldBytes = 0;
    };

    source.on("data", (chunk: Buffer) => {
      const linesEnd = chunk.lastIndexOf(NEWLINE) + 1;
      hold(chunk.subarray(0, linesEnd));
      if (linesEnd > 0) release();
      hold(chunk.subarray(linesEnd));
      if (heldBytes > MAX_LINE_BYTES) release();
      if (heldBytes > 0 && this.#target.isTTY) promptTimer ??= setTimeout(release, PROMPT_DELAY_MS);
    });
    return new Promise((resolve) => {
      source.once("close", () => {
        release();
        // Untagged bytes reach a file or a pipe exactly, unless more output follows them.
        if (this.#lineOwner === source && (tag !== "" || this.#target.isTTY)) {
          this.#write(source, LINE_END, tagBytes);
        }
        resolve();
      });
    });
  }

  /** Once the writers have exited, what is left is small: takes it all, however slow the reader. */
  drain(): void {
    this.#isDraining = true;
    this.#resumeSources();
  }

  /** Writes a message of the launcher's own, on lines of its own. */
  say(text: string): void {
    this.#write(this, Buffer.from(`${text}\n`), Buffer.alloc(0));
  }

  /** Returns false if the writer should wait. */
  #write(writer: object, bytes: Buffer, tag: Buffer): boolean {
    if (this.#isBroken) return true;
    const continuesLine = this.#lineOwner === writer;
    const pieces: Buffer[] = continuesLine || this.#lineOwner === undefined ? [] : [LINE_END];
    for (let start = 0; start < bytes.length;) {
      const end = (tag.length > 0 && bytes.indexOf(NEWLINE, start) + 1) || bytes.length;
      if (tag.length > 0 && (start > 0 || !continuesLine)) pieces.push(tag);
      pieces.push(bytes.subarray(start, end));
      start = end;
    }
    this.#lineOwner = bytes.at(-1) === NEWLINE ? undefined : writer;
    return this.#target.write(pieces.length === 1 ? bytes : Buffer.concat(pieces));
  }

  #resumeSources(): void {
    for (const source of this.#paused) source.resume();
    this.#paused.clear();
  }
}
