// Writes the tables of docs/settings.md from the built settings. With --check, it only says whether they are current.
import { readFileSync, writeFileSync } from "node:fs";
import { format, resolveConfig } from "prettier";
import { formatBytes } from "../dist/lib/quantities.js";
import { environmentName } from "../dist/lib/settings/index.js";
import tables from "../dist/lib/settings/table.js";

const PAGE = new URL("../docs/settings.md", import.meta.url);

/** The settings that users change most. They come first on the page, and are left out of the other tables. */
const COMMON = [
  "ranksPerProcess",
  "restarts",
  "faultTolerant",
  "joinTimeoutSeconds",
  "graceSeconds",
  "leaseSeconds",
  "waitWarningSeconds",
  "algorithm",
  "tuning",
  "trace",
];

function shown({ fallback, placeholder }) {
  if (fallback === undefined) return "";
  if (placeholder === "size") return formatBytes(fallback);
  if (placeholder === "time") return fallback < 0.01 ? `${Math.round(fallback * 1e6)} µs` : `${fallback} s`;
  return fallback === false ? "off" : fallback.toLocaleString("en");
}

function markdown(entries) {
  const rows = entries.map(
    ([name, setting]) => `| \`${environmentName(name)}\` | ${shown(setting)} | ${setting.description} |`,
  );
  return ["| Variable | Default | Meaning |", "|---|---|---|", ...rows].join("\n");
}

const settings = Object.assign({}, ...Object.values(tables));
const sections = [
  ["COMMON_SETTINGS", COMMON.map((name) => [name, settings[name]])],
  ...Object.entries(tables).map(([section, table]) => [
    section,
    Object.entries(table).filter(([name]) => !COMMON.includes(name)),
  ]),
];

const before = readFileSync(PAGE, "utf8");
let text = before;
for (const [name, entries] of sections) {
  const place = new RegExp(`(<!-- ${name} -->\n\n)(\\|.*\n)*`);
  if (!place.test(text))
    throw new Error(`docs/settings.md needs the line <!-- ${name} --> and an empty one after it`);
  text = text.replace(place, (_, marker) => `${marker}${markdown(entries)}\n\n`);
}
const after = await format(text, { ...(await resolveConfig(PAGE)), parser: "markdown" });
if (!process.argv.includes("--check")) writeFileSync(PAGE, after);
else if (after !== before) {
  console.error("docs/settings.md is out of date: run `npm run format`");
  process.exitCode = 1;
}
