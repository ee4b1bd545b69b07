// Prints "PASSED FAILED" for a report of `jest --json`. Skipped tests, and suites that did not load, have failed.
import { existsSync, readFileSync } from "node:fs";

const path = process.argv[2];
if (existsSync(path)) {
  const report = JSON.parse(readFileSync(path, "utf8"));
  const tests = report.testResults.flatMap((suite) => suite.assertionResults);
  const notPassed = tests.filter(({ status }) => status !== "passed");
  for (const { status, fullName } of notPassed) console.error(`Not passed (${status}): ${fullName}`);
  console.log(tests.length - notPassed.length, notPassed.length + report.numRuntimeErrorTestSuites);
} else {
  console.error("jest wrote no report");
  console.log(0, 1);
}
