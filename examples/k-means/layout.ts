// Works out how a CSV file is laid out from its first records, and asks where they leave a doubt.
import { isUtf8 } from "node:buffer";
import { parse } from "csv-parse/sync";
import type { CsvRecord } from "./records.js";

/** What the user says in place of a guess. */
export interface Hints {
  readonly columns?: string | undefined;
  readonly header?: string | undefined;
  readonly decimal?: string | undefined;
}

export interface Layout {
  readonly delimiter: string;
  readonly decimal: string;
  /** The line of the header, or 0. */
  readonly headerLine: number;
  readonly names: string[];
  /** The columns to read. */
  readonly chosen: number[];
}

/** The comma is last, because it ties with the real delimiter where it is the decimal mark. */
const DELIMITERS = ["\t", ";", "|", ","];

export function parseCells(records: CsvRecord[], delimiter: string): string[][] {
  const text = records.map((record) => record.text).join("\n");
  return parse(text, { delimiter, record_delimiter: "\n", relax_column_count: true, trim: true });
}

export function readable(cell: string): string {
  const bytes = Buffer.from(cell, "latin1");
  return isUtf8(bytes) ? bytes.toString() : cell;
}

/** In a number, several dots can only part thousands. In a date such as 15.01.2024, or a version, they part anything. */
const isDotted = (cell: string): boolean =>
  /\..*\./.test(cell) && !/^\D*\d{1,3}(\.\d{3})+(?![\d.])/.test(cell);

/** Loose on purpose: a column of "$1,200" should be complained of, not passed over. */
const looksNumeric = (cell: string): boolean =>
  !isDotted(cell) && /^[-+−($€£ ]*[.,]?\d[\d.,'\s]*(e[-+]?\d+)?[-%€)]?$/i.test(readable(cell));

/** The records that have the most common number of cells. */
function tableBy(
  sample: CsvRecord[],
  delimiter: string,
): { delimiter: string; rows: string[][]; lines: number[] } {
  const parsed = sample.map((record) => {
    try {
      return parseCells([record], delimiter)[0] ?? [];
    } catch {
      return [];
    }
  });
  const countOf = (width: number): number =>
    width < 2 ? 0 : parsed.filter((row) => row.length === width).length;
  const width = parsed.reduce((best, { length }) => (countOf(length) > countOf(best) ? length : best), 1);
  const fits = (_: unknown, index: number): boolean => width > 1 && parsed[index]!.length === width;
  return { delimiter, rows: parsed.filter(fits), lines: sample.filter(fits).map(({ line }) => line) };
}

function decimalMark(cells: string[], delimiter: string): string {
  const marked = cells.filter((cell) => looksNumeric(cell) && /[.,]/.test(cell));
  const telling = marked.find((cell) => !/^[-+]?[1-9]\d{0,2}[.,]\d{3}$/.test(cell));
  if (telling !== undefined) return telling.lastIndexOf(",") > telling.lastIndexOf(".") ? "," : ".";
  const doubtful = marked.find((cell) => delimiter === ";" || cell.includes(","));
  if (doubtful !== undefined)
    throw new Error(`"${doubtful}" may be a fraction or thousands: pass --decimal . or --decimal ,`);
  return delimiter === ";" ? "," : ".";
}

export function findLayout(sample: CsvRecord[], hints: Hints): Layout {
  const tables = DELIMITERS.map((delimiter) => tableBy(sample, delimiter));
  const { delimiter, rows, lines } = tables.reduce((best, table) =>
    table.rows.length > best.rows.length ? table : best,
  );
  if (rows.length < 2)
    throw new Error("expected rows of two or more cells, with commas, semicolons, tabs or bars between");
  const numeric = [...rows[0]!.keys()].filter((column) => {
    const cells = rows.map((row) => row[column]!).filter(Boolean);
    return cells.some(looksNumeric) && 2 * cells.filter(looksNumeric).length >= cells.length;
  });

  // A spreadsheet pads a title to the table's width, so the header is the first row that is filled like the data.
  const first = rows.findIndex(
    (row) =>
      row.filter(Boolean).length > 1 &&
      numeric.filter((column) => !row[column]).every((column) => column === 0),
  );
  const headerLine = hints.header === undefined ? (lines[first] ?? NaN) : Number(hints.header);
  const header = rows[lines.indexOf(headerLine)];
  if (header === undefined && headerLine !== 0)
    throw new Error("found no header: pass its line as --header, or 0 for none");
  if (hints.header === undefined && numeric.some((column) => looksNumeric(header![column]!)))
    throw new Error(
      `line ${headerLine} has numbers: pass --header ${headerLine} if it names the columns, or --header 0`,
    );
  const names = rows[0]!.map((_, column) => readable(header?.[column] ?? "") || String(column + 1));

  const chosen =
    hints.columns?.split(",").map((name) => {
      const column = names.findIndex((known) => known.toLowerCase() === name.trim().toLowerCase());
      if (column < 0) throw new Error(`there is no column "${name}" among ${names.join(", ")}`);
      return column;
    }) ?? numeric.filter((column) => header?.[column] !== "");
  if (chosen.length === 0)
    throw new Error(`none of ${names.join(", ")} holds numbers: name the columns with --columns`);
  const decimal =
    hints.decimal ??
    decimalMark(
      rows.flatMap((row) => chosen.map((column) => row[column]!)),
      delimiter,
    );
  if (decimal !== "." && decimal !== ",") throw new Error(`--decimal must be . or , and not "${decimal}"`);
  return { delimiter, decimal, headerLine, names, chosen };
}
