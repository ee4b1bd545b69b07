import { formatAddress, parseAddress } from "../../lib/address";
import { messageOf, MpiError } from "../../lib/errors";
import type { Settings } from "../../lib/settings";
import { askStatus } from "./ask";
import { findJobCards, type JobCard } from "./job-cards";
import type { ShownJob } from "./table";

const LOOPBACK_FOR: Readonly<Record<string, string>> = { "0.0.0.0": "127.0.0.1", "::": "::1" };

/** Beside a coordinator, its own RANKWIRE_LISTEN says where it is. */
function addressIn({ coordinator, listen }: Settings): string | undefined {
  if (coordinator !== undefined) return formatAddress(parseAddress(coordinator));
  if (listen === undefined) return undefined;
  const { host, port } = parseAddress(listen);
  return formatAddress({ host: LOOPBACK_FOR[host] ?? host, port });
}

/** One launcher that is suspended must not hide the other jobs. */
async function askLocal(
  { job, pid, program, coordinator, access }: JobCard,
  stacks: boolean,
): Promise<ShownJob[]> {
  const blank = { job, size: 0, detail: "", ranks: [], stragglers: [], pid, program };
  try {
    // A launcher that still runs has ranks that work on after they have finalized.
    const jobs = (await askStatus(coordinator, access, "", stacks)).filter(
      ({ state }) => state !== "succeeded",
    );
    return jobs.length > 0
      ? jobs.map((found) => ({ ...found, pid, program }))
      : [{ ...blank, state: "unjoined" }];
  } catch (error) {
    return [{ ...blank, state: "unreachable", detail: messageOf(error) }];
  }
}

/** The jobs of the coordinator that the settings name, or else this user's local jobs. `name` picks one. */
export async function gatherStatus(
  settings: Settings,
  name: string | undefined,
  stacks = false,
): Promise<ShownJob[]> {
  const address = addressIn(settings);
  if (address !== undefined) {
    const jobs = await askStatus(address, settings, name ?? "", stacks);
    if (jobs.length > 0 || name === undefined) return jobs;
    throw new MpiError("MPI_ERR_OTHER", `the coordinator at ${address} has no job ${JSON.stringify(name)}`);
  }
  const cards = findJobCards().filter(
    ({ job, pid }) => name === undefined || [job, String(pid)].includes(name),
  );
  if (cards.length > 0) return (await Promise.all(cards.map((card) => askLocal(card, stacks)))).flat();
  throw new MpiError(
    "MPI_ERR_OTHER",
    `no job${name === undefined ? "" : ` ${JSON.stringify(name)}`} of yours runs on this machine. ` +
      "For one elsewhere, give --coordinator HOST:PORT or --release NAME",
  );
}
