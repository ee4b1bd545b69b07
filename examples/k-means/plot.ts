// An SVG of clustered points, by their first two coordinates.
const [WIDTH, HEIGHT, MARGIN] = [720, 540, 64];

const escaped = (text: string): string =>
  text.replace(/[<>&]/g, (mark) => `&#${mark.charCodeAt(0)};`).replace(/\p{Cc}/gu, " ");
const colour = (cluster: number): string => `hsl(${Math.round(210 + cluster * 137.5) % 360},65%,45%)`;

/** Maps values to the pixels from `from` to `to`, with round numbers for ticks. */
function axis(
  values: number[],
  from: number,
  to: number,
): { at: (value: number) => string; ticks: number[] } {
  const [least, most] = [Math.min(...values), Math.max(...values)];
  const span = most - least || Math.abs(most) || 1;
  const power = 10 ** Math.floor(Math.log10(span / 4));
  const step = power * [1, 2, 5, 10].find((factor) => span / (factor * power) <= 8)!;
  const low = Math.floor(least / step);
  const steps = Math.max(Math.ceil(most / step) - low, 1);
  return {
    at: (value) => (from + ((value / step - low) / steps) * (to - from)).toFixed(1),
    ticks: Array.from({ length: steps + 1 }, (_, index) => Number(((low + index) * step).toPrecision(12))),
  };
}

export function plot(
  names: string[],
  dots: { point: number[]; cluster: number }[],
  centres: number[][],
): string {
  const all = [...dots.map(({ point }) => point), ...centres];
  const x = axis(
    all.map((point) => point[0]!),
    MARGIN,
    WIDTH - MARGIN / 2,
  );
  const y = axis(
    all.map((point) => point[1] ?? 0),
    HEIGHT - MARGIN,
    MARGIN / 2,
  );
  const place = (point: number[]): string =>
    `transform="translate(${x.at(point[0]!)} ${y.at(point[1] ?? 0)})"`;
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 ${WIDTH} ${HEIGHT}" font-family="sans-serif" font-size="12" text-anchor="middle">`,
    `<rect width="100%" height="100%" fill="white"/>`,
    ...x.ticks.map(
      (tick) =>
        `<path d="M${x.at(tick)} ${MARGIN / 2}V${HEIGHT - MARGIN}" stroke="#ddd"/><text x="${x.at(tick)}" y="${HEIGHT - MARGIN + 18}">${tick}</text>`,
    ),
    ...y.ticks.map(
      (tick) =>
        `<path d="M${MARGIN} ${y.at(tick)}H${WIDTH - MARGIN / 2}" stroke="#ddd"/><text x="${MARGIN - 6}" y="${y.at(tick)}" dy="4" text-anchor="end">${tick}</text>`,
    ),
    `<text x="${WIDTH / 2}" y="${HEIGHT - 18}" font-size="14">${escaped(names[0]!)}</text>`,
    `<text transform="translate(16 ${HEIGHT / 2}) rotate(-90)" font-size="14">${escaped(names[1] ?? "")}</text>`,
    ...dots.map(
      ({ point, cluster }) => `<circle ${place(point)} r="2.5" fill="${colour(cluster)}" opacity="0.5"/>`,
    ),
    ...centres.map(
      (centre, cluster) =>
        `<g ${place(centre)}><circle r="11" fill="white" stroke="${colour(cluster)}" stroke-width="3"/><text y="4">${cluster + 1}</text></g>`,
    ),
    "</svg>\n",
  ].join("\n");
}
