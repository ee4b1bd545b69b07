import type { Prediction } from "../outcome";
import { page } from "./page";
import { formatSeconds, scalingRows } from "./summary";

const [WIDTH, HEIGHT, LEFT, RIGHT, TOP, BOTTOM] = [720, 380, 76, 690, 20, 330];

function logScale(least: number, most: number, from: number, to: number): (value: number) => number {
  return (value) => from + ((to - from) * Math.log(value / least)) / (Math.log(most / least) || 1);
}

/** Time against ranks, both logarithmic, so that perfect scaling is a straight line. */
function plot(runs: readonly Prediction[]): string {
  const points = runs.map(({ ranks, seconds }) => [ranks.length, Math.max(seconds, 1e-9)] as const);
  const [firstSize, firstSeconds] = points[0]!;
  const ideal = points.map(([size]) => [size, (firstSeconds * firstSize) / size] as const);
  const times = [...points, ...ideal].map(([, seconds]) => seconds);
  const lowest = Math.floor(Math.log10(Math.min(...times)));
  const highest = Math.max(Math.ceil(Math.log10(Math.max(...times))), lowest + 1);
  const x = logScale(firstSize, points.at(-1)![0], LEFT + 14, RIGHT - 14);
  const y = logScale(10 ** lowest, 10 ** highest, BOTTOM, TOP);
  const line = (list: typeof points): string =>
    list.map(([size, seconds]) => `${x(size)},${y(seconds)}`).join(" ");
  const decades = Array.from({ length: highest - lowest + 1 }, (_, index) => 10 ** (lowest + index));
  return [
    `<svg viewBox="0 0 ${WIDTH} ${HEIGHT}" role="img" aria-label="Predicted time against ranks">`,
    ...decades.map(
      (seconds) =>
        `<path d="M${LEFT} ${y(seconds)}H${RIGHT}" stroke="#e3e6ec"/>` +
        `<text x="${LEFT - 8}" y="${y(seconds) + 4}" text-anchor="end">${formatSeconds(seconds)}</text>`,
    ),
    `<polyline points="${line(ideal)}" fill="none" stroke="#8a92a3" stroke-dasharray="5 4"/>`,
    `<polyline points="${line(points)}" fill="none" stroke="#0072b2" stroke-width="2"/>`,
    ...points.map(
      ([size, seconds]) =>
        `<circle cx="${x(size)}" cy="${y(seconds)}" r="4" fill="#0072b2"/>` +
        `<text x="${x(size)}" y="${BOTTOM + 18}" text-anchor="middle">${size}</text>`,
    ),
    `<text x="${(LEFT + RIGHT) / 2}" y="${BOTTOM + 38}" text-anchor="middle">ranks</text></svg>`,
  ].join("\n");
}

/** `runs` are in order of size. */
export function scalingPage(name: string, runs: readonly Prediction[]): string {
  const rows = scalingRows(runs).map(
    (row, index) => `<tr>${row.map((cell) => (index === 0 ? `<th>${cell}` : `<td>${cell}`)).join("")}`,
  );
  const subtitle = "Simulated. The dashed line is perfect scaling of a problem of fixed size.";
  return page(`Scaling of ${name}`, subtitle, `${plot(runs)}\n<table>${rows.join("\n")}</table>`);
}
