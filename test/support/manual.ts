// Finds the code in the manual. Every `ts` block is type-checked and run, with nothing to annotate:
//
// - A block that imports something is a whole program. Any other is the body of `run(async (world) => …)`, and
//   sees the package's exports.
// - It runs on four ranks, and must succeed with no warning. A comment that ends a line with `console.log` is a line
//   that some rank must print.
// - A block that imports "rankwire/client" runs under `--exec node`, so it can have no syntax of TypeScript's own.
// - A `console` block holds `$ rankwire …` commands and all that they print, in any order. The first to name a
//   file, such as hello.ts, saves the last `ts` block under that name. Such a program runs by its commands alone.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { ROOT } from "./launch";

export const PAGES = [
  "README.md",
  "CONTRIBUTING.md",
  ...readdirSync(join(ROOT, "docs")).map((name) => `docs/${name}`),
].filter((path) => path.endsWith(".md"));

export interface Snippet {
  readonly page: string;
  /** Where its code starts. */
  readonly line: number;
  readonly code: string;
  readonly isProgram: boolean;
  /** What its comments say that it prints. */
  readonly prints: string[];
}

export interface Command {
  readonly page: string;
  readonly args: string[];
  readonly program: Snippet;
  readonly fileName: string;
  readonly prints: string[];
}

export function readManual(pages: Record<string, string>): { snippets: Snippet[]; commands: Command[] } {
  const snippets: Snippet[] = [];
  const commands: Command[] = [];
  for (const [page, text] of Object.entries(pages)) {
    const saved = new Map<string, Snippet>();
    for (const { 2: language, 3: code, index } of text.matchAll(/^( *```+) *(\w*).*\n([^]*?)^\1$/gm)) {
      if (/^(tsx?|mts|typescript)$/i.test(language)) {
        const line = text.slice(0, index).split("\n").length + 1;
        const prints = [...code.matchAll(/console\.log\(.*; \/\/ (.*)$/gm)].map(([, printed]) => printed);
        snippets.push({ page, line, code, isProgram: /^ *import /m.test(code), prints });
      }
      if (language !== "console") continue;
      for (const transcript of code.split(/^\$ /m).slice(1)) {
        const [command, ...prints] = transcript.trimEnd().split("\n");
        const [name, ...args] = command.split(" ");
        const fileName = args.find((arg) => arg.endsWith(".ts"));
        const program = saved.get(fileName) ?? snippets.at(-1);
        if (name !== "rankwire" || !fileName || program?.page !== page || !program.isProgram)
          throw new Error(`${page}: "${command}" must be a rankwire command on a program above it`);
        saved.set(fileName, program);
        commands.push({ page, args, program, fileName, prints });
      }
    }
  }
  return { snippets, commands };
}

export function readPages(): Record<string, string> {
  return Object.fromEntries(PAGES.map((page) => [page, readFileSync(join(ROOT, page), "utf8")]));
}

export function fileOf({ page, line }: Snippet): string {
  return `${page}.${line}.mts`;
}

/** The snippet as a module, in which each line has the number that it has on the page. */
export function moduleOf({ line, code, isProgram }: Snippet, exportedNames: string[]): string {
  const padded = "\n".repeat(line - 1) + code;
  if (isProgram) return padded;
  const imports = `import { ${exportedNames.join(", ")}, type Communicator } from "rankwire";`;
  return `${imports} export default async (world: Communicator) => { ${padded}};\n`;
}
