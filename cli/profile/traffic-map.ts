import type { ProfiledFlow } from "../../services/rank/profiling/format";
import { dataScript } from "../../simulator/report/page";

/** Runs in the browser. `rows` holds, for each sender, its receivers and their bytes in turn. */
const VIEWER = String.raw`{
const { size, most, rows } = JSON.parse(document.getElementById("traffic").textContent);
const map = document.getElementById("map"), pen = map.getContext("2d"), caption = document.getElementById("pair");
const EDGE = 28, cell = Math.min(48, 384 / size), side = EDGE + cell * size, every = 2 ** Math.max(0, Math.ceil(Math.log2(32 / cell)));
map.style.cssText = "cursor: crosshair; width: " + side + "px";
map.width = map.height = side * devicePixelRatio;
pen.scale(devicePixelRatio, devicePixelRatio);
pen.fillStyle = "#f4f5f8";
pen.fillRect(EDGE, EDGE, side, side);
Object.assign(pen, { font: "12px system-ui, sans-serif", textAlign: "center", textBaseline: "middle", fillStyle: "#586071" });
for (let rank = 0; rank < size; rank += every) {
  pen.fillText(rank, EDGE + (rank + 0.5) * cell, EDGE / 2);
  pen.fillText(rank, EDGE / 2, EDGE + (rank + 0.5) * cell);
}
const gap = cell > 8 ? 1 : 0;
pen.fillStyle = "#0072b2";
rows.forEach((row, from) => {
  for (let at = 0; at < row.length; at += 2) {
    pen.globalAlpha = 0.15 + 0.85 * Math.sqrt(row[at + 1] / most || 0);
    pen.fillRect(EDGE + row[at] * cell, EDGE + from * cell, Math.max(1, cell - gap), Math.max(1, cell - gap));
  }
});
map.onpointermove = ({ offsetX, offsetY }) => {
  const [from, to] = [offsetY, offsetX].map((offset) => Math.floor((offset - EDGE) / cell));
  if (!rows[from] || !rows[to]) return;
  const bytes = rows[from].find((_, at, row) => at % 2 === 1 && row[at - 1] === to) ?? 0;
  caption.textContent = "rank " + from + " to rank " + to + ": " + bytes.toLocaleString("en") + " B";
};
}`;

/** A square with a cell for each pair of ranks. `flows` has the largest first. */
export function trafficMap(size: number, flows: readonly ProfiledFlow[]): string {
  const rows = Array.from({ length: size }, (): number[] => []);
  for (const { from, to, bytes } of flows) rows[from]?.push(to, bytes);
  return `<div><canvas id="map"></canvas><p id="pair">Point at a cell to see its bytes.</p></div>
${dataScript("traffic", { size, most: flows[0]?.bytes, rows })}<script>${VIEWER}</script>`;
}
