/** Three significant digits, or a dash for what was not measured. */
export function figure(value: number | undefined): string {
  return value === undefined || Number.isNaN(value) ? "-" : Number(value.toPrecision(3)).toLocaleString("en");
}

/** A Markdown table that also reads well in a terminal. The first column is text, and the rest are figures. */
export function printTable(
  title: string,
  head: readonly string[],
  rows: readonly (readonly string[])[],
): void {
  const widths = head.map((_, column) => Math.max(3, ...[head, ...rows].map((row) => row[column]!.length)));
  const line = (row: readonly string[]): string =>
    `| ${row.map((cell, column) => (column === 0 ? cell.padEnd(widths[0]!) : cell.padStart(widths[column]!))).join(" | ")} |`;
  const rule = widths.map((width, column) =>
    column === 0 ? "-".repeat(width) : `${"-".repeat(width - 1)}:`,
  );
  console.log(`${title}\n\n${[head, rule, ...rows].map(line).join("\n")}\n`);
}
