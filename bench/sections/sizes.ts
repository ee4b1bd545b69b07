import { mkdirSync, writeFileSync } from "node:fs";
import { contestants, race } from "../contestants.js";
import { plot } from "../plot.js";

const SIZES_BYTES = [2 ** 3, 2 ** 8, 2 ** 12, 2 ** 16, 2 ** 20, 2 ** 24];
const TITLES = { pingpong: "Ping-pong, one way", allreduce: "Allreduce of float64 sums" };
const FOLDER = "docs/images";

/** Redraws the plots of time against size in the docs. */
export function sizes(): void {
  const programs = contestants();
  const cases = Object.keys(TITLES).flatMap((kind) => SIZES_BYTES.map((bytes) => `${kind}:${bytes}`));
  const time = race(programs, cases, 1);
  mkdirSync(FOLDER, { recursive: true });
  for (const [kind, heading] of Object.entries(TITLES)) {
    const series = [...programs.keys()]
      .filter((title) => time(title, `${kind}:8`) !== undefined)
      .map((title) => ({
        title,
        points: SIZES_BYTES.map((bytes) => [bytes, time(title, `${kind}:${bytes}`)!] as const),
      }));
    writeFileSync(`${FOLDER}/${kind}.svg`, plot(`${heading}, two ranks`, series));
    console.log(`Wrote ${FOLDER}/${kind}.svg\n`);
  }
}
