import { readFileSync } from "node:fs";

export function countWords(path: string): number {
  return readFileSync(path, "utf8").match(/\S+/g)?.length ?? 0;
}
