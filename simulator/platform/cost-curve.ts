import { parseBytes, parseSeconds } from "../../lib/quantities";

interface Section {
  readonly thresholdBytes: number;
  readonly startupSeconds: number;
  readonly secondsPerByte: number;
}

/** A cost that is piecewise linear in a message's size. The largest threshold comes first. */
export type CostCurve = readonly Section[];

/** Reads `threshold:startup:perByte;…`. As in SimGrid, the cost per byte may be left out. */
export function parseCostCurve(text: string): CostCurve | undefined {
  if (text.trim() === "0") return [];
  const sections: Section[] = [];
  for (const section of text.split(";").filter((part) => part.trim() !== "")) {
    const [threshold = "", startup = "", perByte = "0", ...extra] = section.split(":");
    const thresholdBytes = parseBytes(threshold);
    const [startupSeconds, secondsPerByte] = [startup, perByte].map(parseSigned);
    if (thresholdBytes === undefined || startupSeconds === undefined || secondsPerByte === undefined)
      return undefined;
    if (extra.length > 0) return undefined;
    sections.push({ thresholdBytes, startupSeconds, secondsPerByte });
  }
  return sections.sort((a, b) => b.thresholdBytes - a.thresholdBytes);
}

/** A fitted line may have a negative term. */
function parseSigned(text: string): number | undefined {
  const magnitude = parseSeconds(text.replace(/^\s*-/, ""));
  return magnitude !== undefined && /^\s*-/.test(text) ? -magnitude : magnitude;
}

/** By the section with the largest threshold strictly below the size. */
export function costOf(curve: CostCurve, bytes: number): number {
  for (const { thresholdBytes, startupSeconds, secondsPerByte } of curve) {
    if (thresholdBytes < bytes) return Math.max(0, startupSeconds + secondsPerByte * bytes);
  }
  return 0;
}
