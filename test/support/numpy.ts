import { execFileSync } from "node:child_process";
import { describeWith } from "./programs";

const PYTHON = "/usr/bin/python3";

export const describeWithNumpy = describeWith(
  "NumPy",
  [PYTHON, "-c", "import numpy"],
  "apt-get install python3-numpy",
);

/** What `code` prints. It sees `np` and `json`. */
export function python(cwd: string, code: string): string {
  return execFileSync(PYTHON, ["-c", `import json, numpy as np\n${code}`], { cwd, encoding: "utf8" });
}
