import { caseTitle, parseCase } from "../../cli/bench/cases.js";
import { figure, printTable } from "../markdown.js";
import { isInstalled, parseTimes } from "../programs.js";
import { ADDRESSES, LINK_BYTES_PER_SECOND, TwoHosts } from "../two-hosts.js";

const BYTES = 2 ** 24;
const CASES = [`pingpong:${BYTES}`, `allreduce:${BYTES}`];

async function rowsWith(delayMs: number): Promise<string[][]> {
  const hosts = new TwoHosts();
  try {
    await hosts.start(delayMs);
    const ours = parseTimes(await hosts.run("dist/cli/bench/program.js", "--json", ...CASES));
    const tcp = parseTimes(await hosts.run("bench/peers/tcp-stream.ts", ADDRESSES[0], ...CASES));
    return CASES.map((name) => [
      `${caseTitle(parseCase(name))}${delayMs > 0 ? `, ${delayMs} ms each way` : ""}`,
      ...[ours, tcp].map((times) => figure((100 * BYTES) / (times.get(name)! / 1e6) / LINK_BYTES_PER_SECOND)),
    ]);
  } finally {
    hosts.stop();
  }
}

export async function link(): Promise<void> {
  if (process.getuid?.() !== 0)
    return console.log("The limited link needs root, so its figures are left out.\n");
  if (!isInstalled("tc", ["tc", "-V"], "iproute2")) return;
  const rows = await rowsWith(0);
  if (isInstalled("VDE", ["which", "vde_switch", "wirefilter"], "vde-switch vde-wirefilter"))
    rows.push(...(await rowsWith(1)));
  printTable(
    "On a link of 1 Gbit/s, as a percentage of it (goal: 90):",
    ["Case", "Rankwire", "Plain TCP"],
    rows,
  );
}
