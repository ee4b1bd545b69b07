/** A project as people have them: several files, tsconfig paths, and dependencies of both kinds. */
export const SAMPLE_PROJECT = {
  "tsconfig.json": `{
    // Comments are allowed here.
    "compilerOptions": {
      "strict": true, "noEmit": true, "target": "es2022", "module": "preserve", "types": ["node"],
      "paths": { "@maths/*": ["./src/maths/*"] },
    },
    "include": ["src"],
  }`,
  "src/main.ts": `
    import { type Communicator, run } from "rankwire";
    import { square } from "@maths/square";
    import { shout } from "old-style";
    import greet from "new-style";
    import { weight } from "./maths/weight.js";

    await run(async (world: Communicator) => {
      const total: Float64Array = await world.allreduce(Float64Array.of(square(world.rank + 1)), "sum");
      if (world.rank === 0) console.log(shout(greet), total[0]! * weight);
      if (process.argv[2] === "fail") square(-1);
    });`,
  "src/maths/square.ts": `interface Unused { shiftsTheLines: true }

export function square(value: number): number {
  if (value < 0) throw new RangeError("negative");
  return value * value;
}`,
  "src/maths/weight.ts": `
    import { readFileSync } from "node:fs";
    export const weight = Number(readFileSync(new URL("weight.txt", import.meta.url), "utf8"));`,
  "src/maths/weight.txt": "10",
};

/** The sample's dependencies, under a folder such as node_modules. Each reads a file of its own. */
export function sampleDependencies(folder: string) {
  const files = {
    "old-style/package.json": `{ "name": "old-style", "version": "1.0.0", "main": "main.js" }`,
    "old-style/main.js": `
      const mark = require("fs").readFileSync(__dirname + "/mark.txt", "utf8");
      module.exports = (() => ({ shout: (text) => text.toUpperCase() + mark }))();`,
    "old-style/main.d.ts": "export function shout(text: string): string;",
    "old-style/mark.txt": "!",
    "new-style/package.json": `{
      "name": "new-style", "version": "1.0.0", "type": "module", "exports": { "import": "./main.js" }
    }`,
    "new-style/main.js": `
      import { readFile } from "node:fs/promises";
      export default await readFile(new URL("word.txt", import.meta.url), "utf8");`,
    "new-style/main.d.ts": "declare const word: string; export default word;",
    "new-style/word.txt": "hello",
  };
  return Object.fromEntries(Object.entries(files).map(([name, text]) => [`${folder}/${name}`, text]));
}

/** What it prints on two ranks: (1 + 4) × 10. */
export const SAMPLE_OUTPUT = "HELLO! 50\n";
