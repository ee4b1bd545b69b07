// A rank's share of the records of a CSV file. A quoted field may hold line breaks, so a share of lines can begin
// in the middle of a record. It does just when an odd number of quotes comes before it.
import { type Communicator, readLines } from "rankwire";

/** The text of one record, with a character for each byte, and the line that it starts on. */
export interface CsvRecord {
  text: string;
  readonly line: number;
}

const hasOddQuotes = (text: string): boolean => text.includes('"') && text.split('"').length % 2 === 0;

export async function readRecords(world: Communicator, path: string): Promise<CsvRecord[]> {
  const batches: string[][] = [];
  // Numbers read the same in UTF-8 and in the code pages that spreadsheets write.
  for await (const batch of readLines(world, path, { encoding: "latin1" })) batches.push(batch.lines);
  const lines = batches.flat();
  const before = await world.exscan(Float64Array.of(lines.length, lines.filter(hasOddQuotes).length), "sum");
  const [linesBefore = 0, oddLinesBefore = 0] = before ?? [];

  // The first entry collects what belongs to a lower rank's record.
  const records: CsvRecord[] = [{ text: "", line: 0 }];
  let inQuotes = oddLinesBefore % 2 === 1;
  for (const [index, text] of lines.entries()) {
    if (inQuotes) records.at(-1)!.text += `\n${text}`;
    else records.push({ text, line: linesBefore + index + 1 });
    if (hasOddQuotes(text)) inQuotes = !inQuotes;
  }
  const heads = await world.allgather({ text: records.shift()!.text, isWholeShare: records.length === 0 });
  const last = records.at(-1);
  for (const { text, isWholeShare } of heads.slice(world.rank + 1)) {
    if (last) last.text += text;
    if (!isWholeShare) break;
  }
  return records.filter(({ text }) => /[^ \t,;|"]/.test(text));
}
