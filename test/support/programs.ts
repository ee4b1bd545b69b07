import { spawnSync } from "node:child_process";

/**
 * `describe` for a suite that needs an outside program, which `probe` runs. Without it the suite skips
 * and says so, unless RANKWIRE_TEST_NO_SKIPS is set, as in CI.
 */
export function describeWith(what, probe: string[], install) {
  if (spawnSync(probe[0], probe.slice(1), { stdio: "ignore" }).status === 0) return describe;
  const missing = `needs ${what} (${install})`;
  if (process.env.RANKWIRE_TEST_NO_SKIPS) throw new Error(`This suite ${missing}`);
  return (name, body) => {
    process.stderr.write(`Skipping "${name}": it ${missing}\n`);
    describe.skip(name, body);
  };
}
