// Turns text that was saved in another form into bytes whose lines end in LF.
import { encodingOf } from "../../../lib/text-encoding";

export const NEWLINE = 0x0a;
const RETURN = 0x0d;

/** How much of a file's start tells its form. */
export const HEAD_BYTES = 2 ** 16;

export function isGzip(head: Buffer): boolean {
  return head[0] === 0x1f && head[1] === 0x8b;
}

/** As a spreadsheet saves "Macintosh" text. A last CR may be the first half of a CRLF. */
function endsLinesWithReturn(head: Buffer): boolean {
  return !head.includes(NEWLINE) && head.subarray(0, -1).includes(RETURN);
}

export function needsRecoding(head: Buffer): boolean {
  return encodingOf(head) !== "utf-8" || endsLinesWithReturn(head);
}

/** Takes a whole file. UTF-16 becomes UTF-8, and lone CRs that end the lines become LFs. */
export async function* recoded(chunks: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
  let recode: ((chunk: Buffer) => Buffer) | undefined;
  for await (const chunk of chunks) yield (recode ??= recoderFor(chunk))(chunk);
}

function recoderFor(head: Buffer): (chunk: Buffer) => Buffer {
  const encoding = encodingOf(head);
  if (encoding !== "utf-8") {
    const decoder = new TextDecoder(encoding, { fatal: true });
    return (chunk) => Buffer.from(decoder.decode(chunk, { stream: true }));
  }
  if (!endsLinesWithReturn(head)) return (chunk) => chunk;
  return (chunk) => Buffer.from(chunk.toString("latin1").replaceAll("\r", "\n"), "latin1");
}
