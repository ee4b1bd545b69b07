import { readdirSync, readFileSync } from "node:fs";
import { join, relative } from "node:path";

const RANK = join(__dirname, "..", "..", "services", "rank");

/**
 * Defines the suites of messages and windows once more, with the frames within a process in shared-memory rings. Their
 * ranks share closures with the tests, so all stay in this thread. A test file can call it only once.
 */
export function describeSuitesOnRings(ranksPerProcess: number): void {
  jest.doMock("./world", () => {
    const actual = jest.requireActual("./world");
    const runWorld = (options, program) => actual.runWorld({ ranksPerProcess, ...options }, program);
    return { ...actual, runWorld };
  });
  const suites = ["api", "messaging", "patterns", "rma"]
    .flatMap((folder) =>
      readdirSync(join(RANK, folder), { recursive: true }).map((name) => join(RANK, folder, name)),
    )
    .filter(
      (file) => file.endsWith(".test.ts") && /support\/(world|window)/.test(readFileSync(file, "utf8")),
    );
  for (const file of suites) describe(relative(RANK, file), () => void jest.requireActual(file));
}
