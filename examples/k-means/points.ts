// A rank's share of the rows of a CSV file, as points.
import { CsvError } from "csv-parse/sync";
import type { Communicator } from "rankwire";
import { findLayout, type Hints, type Layout, parseCells, readable } from "./layout.js";
import { type CsvRecord, readRecords } from "./records.js";

const SAMPLE_RECORDS = 100;
const TOTAL_ROW = /^\W*(grand )?(totals?|sum|average|mean)[:" ]*[,;\t|]/i;

function toPoints(records: CsvRecord[], { delimiter, decimal, names, chosen }: Layout): number[][] {
  const number = new RegExp(`^[-+]?(\\d+[${decimal}]?\\d*|[${decimal}]\\d+)(e[-+]?\\d+)?$`, "i");
  let rows: string[][];
  try {
    rows = parseCells(records, delimiter);
  } catch (error) {
    if (!(error instanceof CsvError)) throw error;
    const place = `line ${records[Number(error.records)]!.line}, column ${Number(error.index) + 1}`;
    throw new Error(
      `${place}: a quote is out of place. Put the whole cell in quotes, and double those inside it`,
    );
  }
  return rows.map((cells, row) => {
    const { line } = records[row]!;
    if (cells.length < names.length || cells.slice(names.length).some(Boolean))
      throw new Error(`line ${line}: expected ${names.length} cells, and found ${cells.length}`);
    return chosen.map((column) => {
      const cell = cells[column]!.trim();
      const value = number.test(cell) ? Number(cell.replace(",", ".")) : NaN;
      if (Number.isFinite(value)) return value;
      const breaks = cells.slice(0, column).join("").split("\n").length - 1;
      throw new Error(
        `line ${line + breaks}, column ${column + 1} (${names[column]!}): ${JSON.stringify(readable(cell))} is not ` +
          `a number such as 1234${decimal}5. Correct it, or see --columns and --decimal`,
      );
    });
  });
}

export async function readPoints(
  world: Communicator,
  path: string,
  hints: Hints,
): Promise<{ names: string[]; ignored: string[]; points: number[][] }> {
  const records = await readRecords(world, path);
  const sample = (await world.allgather(records.slice(0, SAMPLE_RECORDS))).flat().slice(0, SAMPLE_RECORDS);
  const layout = findLayout(sample, hints);
  const { names, chosen, headerLine } = layout;
  const last = (await world.allgather(records.slice(-1))).flat().at(-1)!;
  if (TOTAL_ROW.test(last.text))
    throw new Error(
      `${path}, line ${last.line} looks like a summary: delete it, or move it up if it is data`,
    );

  let points: number[][] = [];
  let complaint: string | undefined;
  try {
    points = toPoints(
      records.filter(({ line }) => line > headerLine),
      layout,
    );
  } catch (error) {
    complaint = error instanceof Error ? error.message : String(error);
  }
  // The lowest rank's is the first in the file. A stray quote makes nonsense of all that follows it.
  const first = (await world.allgather(complaint)).find(Boolean);
  if (first !== undefined) throw new Error(`${path}, ${first}`);
  return {
    names: chosen.map((column) => names[column]!),
    ignored: names.filter((_, column) => !chosen.includes(column)),
    points,
  };
}
