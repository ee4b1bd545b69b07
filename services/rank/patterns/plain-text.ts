// Turns text that was saved in another form into bytes whose lines end in LF.

export const NEWLINE = 0x0a;
const RETURN = 0x0d;

/** How much of a file's start tells its form. */
export const HEAD_BYTES = 2 ** 16;

export function isGzip(head: Buffer): boolean {
  return head[0] === 0x1f && head[1] === 0x8b;
}

function utf16Of(head: Buffer): "utf-16le" | "utf-16be" | undefined {
  if (head[0] === 0xff && head[1] === 0xfe) return "utf-16le";
  return head[0] === 0xfe && head[1] === 0xff ? "utf-16be" : undefined;
}

/** As a spreadsheet saves "Macintosh" text. A last CR may be the first half of a CRLF. */
function endsLinesWithReturn(head: Buffer): boolean {
  return !head.includes(NEWLINE) && head.subarray(0, -1).includes(RETURN);
}

export function needsRecoding(head: Buffer): boolean {
  return utf16Of(head) !== undefined || endsLinesWithReturn(head);
}

/** Takes a whole file. UTF-16 becomes UTF-8, and lone CRs that end the lines become LFs. */
export async function* recoded(chunks: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
  let recode: ((chunk: Buffer) => Buffer) | undefined;
  for await (const chunk of chunks) yield (recode ??= recoderFor(chunk))(chunk);
}

function recoderFor(head: Buffer): (chunk: Buffer) => Buffer {
  const encoding = utf16Of(head);
  if (encoding !== undefined) {
    const decoder = new TextDecoder(encoding, { fatal: true });
    return (chunk) => Buffer.from(decoder.decode(chunk, { stream: true }));
  }
  if (!endsLinesWithReturn(head)) return (chunk) => chunk;
  return (chunk) => Buffer.from(chunk.toString("latin1").replaceAll("\r", "\n"), "latin1");
}
