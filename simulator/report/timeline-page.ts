import type { TimelineSpan } from "../engine/timeline";
import type { Prediction, RankTimes } from "../outcome";
import { dataScript, page } from "./page";
import { headline } from "./summary";

export const FIXED_COLOURS = { compute: "#009e73", waiting: "#d55e00" };
export const TIMELINE_HELP = "Scroll to zoom, drag to move, double-click to see all.";

export interface DrawnSpan extends TimelineSpan {
  /** Shown to a reader who points at it. */
  readonly note?: string | undefined;
}

/** Runs in the browser. A span is [rank, name, start, end, detail], with its two texts as indices. */
const VIEWER = String.raw`
const { seconds, texts, spans, shares } = JSON.parse(document.getElementById("data").textContent);
const canvas = document.querySelector("canvas"), pen = canvas.getContext("2d"), tip = document.getElementById("tip");
const LEFT = 56, TOP = 26, BARS = 96, size = shares.length, row = Math.min(26, Math.max(640 / size, Math.min(1, 8000 / size)));
const PALETTE = ["#0072b2", "#e69f00", "#cc79a7", "#56b4e9", "#7b61c9", "#b8a800", "#8c564b", "#444b5a"];
const FIXED = ${JSON.stringify(FIXED_COLOURS)}, colours = new Map();
let others = 0, from = 0, to = seconds || 1;
for (const [, name] of spans) {
  if (colours.has(name)) continue;
  colours.set(name, FIXED[texts[name]] ?? PALETTE[others++ % PALETTE.length]);
  const entry = document.createElement("span"), swatch = document.createElement("i");
  swatch.style.background = colours.get(name);
  entry.append(swatch, texts[name]);
  document.getElementById("legend").append(entry);
}
const width = () => canvas.clientWidth - LEFT - BARS - 20;
const xOf = (time) => LEFT + ((time - from) / (to - from)) * width();
const timeAt = (x) => from + ((x - LEFT) / width()) * (to - from);
const show = (time, like = time) => {
  const [scale, unit] = like >= 1 ? [1, "s"] : like >= 1e-3 ? [1e3, "ms"] : [1e6, "µs"];
  return Number((time * scale).toPrecision(7)) + " " + unit;
};
function draw() {
  const height = TOP + size * row + 8, right = LEFT + width(), bar = row > 4 ? row - 3 : row;
  canvas.style.height = height + "px";
  canvas.width = canvas.clientWidth * devicePixelRatio;
  canvas.height = height * devicePixelRatio;
  pen.scale(devicePixelRatio, devicePixelRatio);
  pen.font = "12px system-ui, sans-serif";
  const decade = 10 ** Math.floor(Math.log10((to - from) / 5));
  const step = decade * [1, 2, 5, 10, 20].find((factor) => (to - from) / (decade * factor) <= Math.max(3, width() / 110));
  pen.textAlign = "center";
  for (let tick = Math.ceil(from / step); tick * step <= to; tick++) {
    pen.fillStyle = "#e3e6ec";
    pen.fillRect(xOf(tick * step), TOP - 6, 1, height);
    pen.fillStyle = "#586071";
    pen.fillText(show(tick * step, to), xOf(tick * step), 14);
  }
  // Spans too narrow to see share the height of their pixels by their time, or the shortest would cover the rest.
  const columns = new Map(), stride = Math.ceil(right) + 1;
  for (const [rank, name, start, end] of spans) {
    if (end < from || start > to) continue;
    const x = Math.max(LEFT, xOf(start)), length = Math.min(right, xOf(end)) - x;
    if (length >= 3) {
      pen.fillStyle = colours.get(name);
      pen.fillRect(x, TOP + rank * row, length > 4 ? length - 1 : length, bar);
    } else for (let left = Math.floor(x); left <= x + length; left++) {
      const key = rank * stride + left, parts = columns.get(key) ?? columns.set(key, new Map()).get(key);
      parts.set(name, (parts.get(name) ?? 0) + Math.min(left + 1, x + length) - Math.max(left, x));
    }
  }
  for (const [key, parts] of columns) {
    const whole = Math.max(1, [...parts.values()].reduce((sum, part) => sum + part));
    let y = TOP + Math.floor(key / stride) * row;
    for (const [name, part] of [...parts].sort(([a], [b]) => a - b)) {
      pen.fillStyle = colours.get(name);
      pen.fillRect(key % stride, y, 1, Math.max(bar / 16, (bar * part) / whole));
      y += (bar * part) / whole;
    }
  }
  const every = 2 ** Math.max(0, Math.ceil(Math.log2(16 / row)));
  pen.textAlign = "right";
  shares.forEach(([computing], rank) => {
    const y = TOP + rank * row;
    pen.fillStyle = "#e3e6ec";
    pen.fillRect(right + 20, y, BARS, bar);
    pen.fillStyle = FIXED.compute;
    pen.fillRect(right + 20, y, BARS * computing, bar);
    pen.fillStyle = "#586071";
    if (rank % every === 0) pen.fillText(rank, LEFT - 8, y + Math.max(bar, 8) / 2 + 4);
  });
  pen.fillText("rank", LEFT - 24, 14);
  pen.fillText("computing", right + 20 + BARS, 14);
}
let frame;
function view(start, length) {
  const whole = seconds || 1, shown = Math.min(whole, Math.max(length, whole * 1e-9));
  from = Math.max(0, Math.min(start, whole - shown));
  to = from + shown;
  cancelAnimationFrame(frame);
  frame = requestAnimationFrame(draw);
}
canvas.onwheel = (event) => {
  if (event.offsetX < LEFT) return;
  event.preventDefault();
  const at = timeAt(event.offsetX), factor = event.deltaY > 0 ? 1.3 : 1 / 1.3;
  view(at - (at - from) * factor, (to - from) * factor);
};
canvas.ondblclick = () => view(0, Infinity);
canvas.onpointerleave = () => (tip.hidden = true);
canvas.onpointermove = (event) => {
  if (event.buttons) view(from - (event.movementX / width()) * (to - from), to - from);
  const rank = Math.floor((event.offsetY - TOP) / row), time = timeAt(event.offsetX), slack = (to - from) / width();
  if ((tip.hidden = !shares[rank])) return;
  const span = spans.findLast(([owner, , start, end]) => owner === rank && start - slack <= time && time <= end + slack);
  const [computing, waiting] = shares[rank].map((share) => (100 * share).toFixed(1) + "%");
  tip.textContent = "rank " + rank + ": " + computing + " computing, " + waiting + " waiting" +
    (span ? "\n" + texts[span[1]] + texts[span[4]] + "\n" + show(span[3] - span[2]) + ", from " + show(span[2]) : "");
  tip.style.left = Math.min(event.clientX + 14, innerWidth - tip.offsetWidth - 20) + "px";
  tip.style.top = event.clientY + 14 + "px";
};
(onresize = draw)();`;

/** One row for each rank, with a bar for each call. */
export function timelineSection(
  seconds: number,
  ranks: readonly Pick<RankTimes, "computeSeconds" | "waitSeconds">[],
  drawn: readonly DrawnSpan[],
): string {
  const texts = new Map<string, number>();
  const indexOf = (text: string): number => texts.get(text) ?? texts.set(text, texts.size).size - 1;
  const rounded = (value: number): number => Number(value.toPrecision(10));
  // Short calls are drawn last, over the long ones that they overlap.
  const spans = drawn
    .toSorted((a, b) => b.end - b.start - (a.end - a.start))
    .map(({ rank, name: call, start, end, peer, bytes, algorithm, note }) => {
      const facts = [
        peer !== undefined && `peer ${peer}`,
        bytes !== undefined && `${bytes} B`,
        algorithm,
        note,
      ];
      const detail = facts.map((fact) => (fact ? `, ${fact}` : "")).join("");
      return [rank, indexOf(call), rounded(start), rounded(end), indexOf(detail)];
    });
  const shares = ranks.map((rank) =>
    [rank.computeSeconds, rank.waitSeconds].map((part) => rounded(part / seconds || 0)),
  );
  return `<p id="legend"></p><canvas></canvas><div id="tip" hidden></div>
${dataScript("data", { seconds, texts: [...texts.keys()], spans, shares })}
<script>${VIEWER}</script>`;
}

export function timelinePage(name: string, prediction: Prediction): string {
  const { seconds, ranks, timeline } = prediction;
  const cut = timeline!.dropped > 0 ? ` The last ${timeline!.dropped} calls are left out.` : "";
  return page(
    `Timeline of ${name}`,
    `Simulated: ${headline(prediction)}.${cut} ${TIMELINE_HELP}`,
    timelineSection(seconds, ranks, timeline!.spans),
  );
}
