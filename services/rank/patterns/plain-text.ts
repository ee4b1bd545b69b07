// Turns text, however it was saved, into UTF-8 whose lines end in LF.
import { encodingOf } from "../../../lib/text-encoding";

export const NEWLINE = 0x0a;
export const RETURN = 0x0d;

/** The length of gzip's magic number, and of UTF-16's byte order mark. */
export const MARK_BYTES = 2;

export function isGzip(head: Buffer): boolean {
  return head[0] === 0x1f && head[1] === 0x8b;
}

/** Takes a whole file. UTF-16 becomes UTF-8, and other bytes stay as they are. */
export async function* asUtf8(chunks: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
  let head: Buffer | undefined = Buffer.alloc(0);
  let decoder: InstanceType<typeof TextDecoder> | undefined;
  for await (let chunk of chunks) {
    if (head) {
      chunk = head = Buffer.concat([head, chunk]);
      if (head.length < MARK_BYTES) continue;
      const encoding = encodingOf(head);
      if (encoding !== "utf-8") decoder = new TextDecoder(encoding, { fatal: true, ignoreBOM: true });
      head = undefined;
    }
    yield decoder ? Buffer.from(decoder.decode(chunk, { stream: true })) : chunk;
  }
  // This throws if the file ends within a character.
  decoder?.decode();
  if (head) yield head;
}

/** Every CRLF, and every CR on its own, becomes an LF. */
export async function* withNewlines(chunks: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
  let afterReturn = false;
  for await (const chunk of chunks) {
    if (chunk.length === 0) continue;
    const rest: Buffer = afterReturn && chunk[0] === NEWLINE ? chunk.subarray(1) : chunk;
    afterReturn = rest.at(-1) === RETURN;
    yield rest.includes(RETURN)
      ? Buffer.from(rest.toString("latin1").replace(/\r\n?/g, "\n"), "latin1")
      : rest;
  }
}
