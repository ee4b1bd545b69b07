// Sizes and times as people write them: "64KiB", "1.25GB", "50us".

const BYTE_UNITS: Readonly<Record<string, number>> = {
  "": 1,
  b: 1,
  kb: 1e3,
  mb: 1e6,
  gb: 1e9,
  kib: 2 ** 10,
  mib: 2 ** 20,
  gib: 2 ** 30,
};
const SECOND_UNITS: Readonly<Record<string, number>> = {
  "": 1,
  h: 3600,
  m: 60,
  min: 60,
  s: 1,
  ms: 1e-3,
  us: 1e-6,
  µs: 1e-6,
  ns: 1e-9,
};

/** A non-negative number and one of `units` (keys in lower case), or undefined. */
export function parseQuantity(text: string, units: Readonly<Record<string, number>>): number | undefined {
  const match = /^((?:\d+\.?\d*|\.\d+)(?:e[+-]?\d+)?)\s*(.*)$/.exec(text.trim().toLowerCase());
  if (match === null || !Object.hasOwn(units, match[2]!)) return undefined;
  const value = Number(match[1]) * units[match[2]!]!;
  return Number.isFinite(value) ? value : undefined;
}

export function parseBytes(text: string): number | undefined {
  const bytes = parseQuantity(text, BYTE_UNITS);
  return bytes === undefined ? undefined : Math.round(bytes);
}

export function parseSeconds(text: string): number | undefined {
  return parseQuantity(text, SECOND_UNITS);
}

export function formatBytes(bytes: number): string {
  const power = Math.min(3, Math.floor(Math.log2(Math.max(bytes, 1)) / 10));
  return `${Number((bytes / 1024 ** power).toFixed(2))} ${["B", "KiB", "MiB", "GiB"][power]!}`;
}
