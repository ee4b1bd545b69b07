// The tuning file: JSON, with one rule on each line. docs/collectives.md describes it.
import { describeValue } from "../../../../lib/describe-value";
import { messageOf, MpiError } from "../../../../lib/errors";
import { formatBytes, parseBytes } from "../../../../lib/quantities";
import { algorithmNamed, algorithmsOf, type Collective, COLLECTIVES } from "../selection/registry";
import type { Range, Rule, Rules } from "../selection/rules";

const VERSION = 1;

export function formatTuning(rules: Rules, comment: string): string {
  const formatRange = ([least, most]: Range, format: (value: number) => string): string =>
    least === most ? format(least) : `[${format(least)}, ${most === Infinity ? "null" : format(most)}]`;
  const size = (bytes: number): string =>
    parseBytes(formatBytes(bytes)) === bytes ? `"${formatBytes(bytes)}"` : String(bytes);
  const formatRule = ({ algorithm, ranks, nodes, bytes }: Rule): string => {
    const fields = [
      ranks && `"ranks": ${formatRange(ranks, String)}`,
      nodes && `"nodes": ${formatRange(nodes, String)}`,
      bytes && `"bytes": ${formatRange(bytes, size)}`,
      `"algorithm": ${JSON.stringify(algorithm)}`,
    ];
    return `      { ${fields.filter(Boolean).join(", ")} }`;
  };
  const lists = Object.entries(rules).map(
    ([collective, list]) => `    "${collective}": [\n${list.map(formatRule).join(",\n")}\n    ]`,
  );
  return `{\n  "version": ${VERSION},\n  "comment": ${JSON.stringify(comment)},\n  "rules": {\n${lists.join(",\n")}\n  }\n}\n`;
}

/** Refuses a malformed file with its line, or with its key. */
export function parseTuning(text: string, path: string): Rules {
  const refuse = (where: string, problem: string): never => {
    throw new MpiError("MPI_ERR_BAD_FILE", `the tuning file ${path}, ${where}: ${problem}`);
  };

  const objectAt = (key: string, value: unknown, known?: readonly string[]): Record<string, unknown> => {
    if (typeof value !== "object" || value === null || Array.isArray(value)) {
      refuse(`at ${key}`, `expected an object, not ${describeValue(value)}`);
    }
    const unknown = Object.keys(value as object).find((name) => known?.includes(name) === false);
    if (unknown !== undefined)
      refuse(`at ${key}`, `unknown key ${describeValue(unknown)}; use ${known!.join(", ")}`);
    return value as Record<string, unknown>;
  };

  const rangeAt = (key: string, value: unknown, isSize = false): Range | undefined => {
    if (value === undefined) return undefined;
    const read = (end: unknown): number => {
      const number = isSize && typeof end === "string" ? parseBytes(end) : end;
      if (Number.isSafeInteger(number) && (number as number) >= 0) return number as number;
      const expected = isSize ? 'a size such as 4096 or "4 KiB"' : "a whole number";
      return refuse(`at ${key}`, `expected ${expected}, not ${describeValue(end)}`);
    };
    if (!Array.isArray(value)) return [read(value), read(value)];
    if (value.length !== 2) refuse(`at ${key}`, "a range is [least, most], with null for no upper limit");
    const range = [read(value[0]), value[1] === null ? Infinity : read(value[1])] as const;
    return range[0] <= range[1] ? range : refuse(`at ${key}`, "the range ends before it starts");
  };

  const ruleAt = (key: string, value: unknown, collective: Collective): Rule => {
    const { algorithm, ranks, nodes, bytes } = objectAt(key, value, ["algorithm", "ranks", "nodes", "bytes"]);
    if (algorithmNamed(collective, algorithm) === undefined) {
      const names = algorithmsOf(collective).map(({ name }) => name);
      refuse(`at ${key}.algorithm`, `expected one of ${names.join(", ")}, not ${describeValue(algorithm)}`);
    }
    return {
      algorithm: algorithm as string,
      ranks: rangeAt(`${key}.ranks`, ranks),
      nodes: rangeAt(`${key}.nodes`, nodes),
      bytes: rangeAt(`${key}.bytes`, bytes, true),
    };
  };

  let json: unknown;
  try {
    json = JSON.parse(text);
  } catch (error) {
    const problem = messageOf(error).replace(/( in JSON)? at position.*|, (\.\.\.)?".*/s, "");
    refuse(`line ${lineOfSyntaxError(text)}`, `not JSON (${problem})`);
  }
  // Before the keys, as another version may have other ones.
  const { version } = objectAt("the top", json);
  if (version !== VERSION) {
    refuse(
      "at version",
      `this rankwire reads ${VERSION}, not ${describeValue(version)}; run \`rankwire tune\` again`,
    );
  }
  const { rules } = objectAt("the top", json, ["version", "comment", "rules"]);
  const lists = Object.entries(objectAt("rules", rules, COLLECTIVES)).map(([collective, list]) => {
    const key = `rules.${collective}`;
    if (!Array.isArray(list))
      return refuse(`at ${key}`, `expected a list of rules, not ${describeValue(list)}`);
    return [
      collective,
      list.map((rule, index) => ruleAt(`${key}[${index}]`, rule, collective as Collective)),
    ];
  });
  return Object.fromEntries(lists) as Rules;
}

/** V8 gives no position for some errors, so this finds the first line that no further text could mend. */
function lineOfSyntaxError(text: string): number {
  const lines = text.trimEnd().split(/\r\n?|\n/);
  const isBeyondRepair = (start: string): boolean => {
    try {
      JSON.parse(start);
      return false;
    } catch (error) {
      const position = /at position (\d+)/.exec(messageOf(error))?.[1];
      return position === undefined
        ? !messageOf(error).includes("end of JSON")
        : Number(position) < start.length;
    }
  };
  let [sound, broken] = [0, lines.length];
  while (broken - sound > 1) {
    const middle = (sound + broken) >> 1;
    if (isBeyondRepair(`${lines.slice(0, middle).join("\n")}\n`)) broken = middle;
    else sound = middle;
  }
  return broken;
}
