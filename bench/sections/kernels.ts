import { formatBytes } from "../../lib/quantities.js";
import { measureKernels } from "../kernels/measure.js";
import { figure, printTable } from "../markdown.js";

export function kernels(): void {
  const rows = measureKernels().map(({ op, type, bytes, seconds, secondsInC = NaN }) => [
    `${op}, ${type}, ${formatBytes(bytes)}`,
    ...[seconds * 1e6, secondsInC * 1e6, seconds / secondsInC].map(figure),
  ]);
  printTable(
    "Reduction loops, in µs (goal: within 1.5 times C):",
    ["Loop", "Rankwire", "C at -O3", "Ratio"],
    rows,
  );
}
