import { formatBytes } from "../lib/quantities.js";

export interface Series {
  readonly title: string;
  /** Bytes and microseconds, by rising size. */
  readonly points: readonly (readonly [number, number])[];
}

const [WIDTH, HEIGHT, LEFT, RIGHT, TOP, BOTTOM] = [780, 400, 70, 610, 44, 360];
const COLOURS = ["#0072b2", "#56b4e9", "#009e73", "#000000", "#d55e00", "#e69f00", "#cc79a7"];

function formatMicroseconds(value: number): string {
  return value < 1000 ? `${value} µs` : `${value / 1000} ms`;
}

/** Time against size, both logarithmic, as SVG. */
export function plot(title: string, series: readonly Series[]): string {
  const all = series.flatMap(({ points }) => points);
  const sizes = [...new Set(all.map(([bytes]) => bytes))];
  const decades = all.map(([, microseconds]) => Math.log10(microseconds));
  const [low, high] = [Math.floor(Math.min(...decades)), Math.ceil(Math.max(...decades))];
  const [least, most] = [Math.min(...sizes), Math.max(...sizes)];
  const x = (bytes: number): number =>
    Math.round(LEFT + ((RIGHT - LEFT) * Math.log(bytes / least)) / Math.log(most / least));
  const y = (time: number): number =>
    Math.round(BOTTOM - ((BOTTOM - TOP) * (Math.log10(time) - low)) / (high - low));
  const gridLines = Array.from({ length: high - low + 1 }, (_, index) => Number(`1e${low + index}`)).map(
    (time) =>
      `<path d="M${LEFT} ${y(time)}H${RIGHT}" stroke="#ddd"/>` +
      `<text x="${LEFT - 8}" y="${y(time) + 4}" text-anchor="end">${formatMicroseconds(time)}</text>`,
  );
  const lines = series.map(({ title: name, points }, index) => {
    const path = points.map(([bytes, time]) => `${x(bytes)},${y(time)}`).join(" ");
    const legendY = TOP + 10 + 24 * index;
    return (
      `<g stroke="${COLOURS[index]!}" stroke-width="2.5" fill="none"><polyline points="${path}"/>` +
      `<path d="M${RIGHT + 16} ${legendY}h20"/></g><text x="${RIGHT + 42}" y="${legendY + 4}">${name}</text>`
    );
  });
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 ${WIDTH} ${HEIGHT}" font-family="sans-serif" font-size="13">`,
    `<rect width="100%" height="100%" fill="#fff"/><text x="${LEFT}" y="24" font-size="16">${title}</text>`,
    ...gridLines,
    ...sizes.map(
      (bytes) => `<text x="${x(bytes)}" y="${BOTTOM + 22}" text-anchor="middle">${formatBytes(bytes)}</text>`,
    ),
    ...lines,
    "</svg>\n",
  ].join("\n");
}
