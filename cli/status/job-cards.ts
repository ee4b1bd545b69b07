// How `rankwire status` finds the jobs of this machine. The card holds the job's token, which is why it lies in
// the launcher's private folder, and goes with it.
import { existsSync, lstatSync, readdirSync, readFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import type { Access } from "../../lib/grpc/access";
import type { Settings } from "../../lib/settings";
import { writeWorkFile } from "../loader/work-folder";

const CARD_VERSION = 1;
const CARD_NAME = "rankwire-job.json";

export interface JobCard {
  readonly version: number;
  readonly job: string;
  /** The launcher's. */
  readonly pid: number;
  readonly program: string;
  readonly coordinator: string;
  readonly access: Access;
}

export function leaveJobCard(folder: string, program: string, coordinator: string, settings: Settings): void {
  const { job, token, tlsCert, tlsKey, tlsCa, tlsServerName } = settings;
  const [cert, key, ca] = [tlsCert, tlsKey, tlsCa].map((path) => path && resolve(path));
  const access = { token, tlsCert: cert, tlsKey: key, tlsCa: ca, tlsServerName };
  const card: JobCard = { version: CARD_VERSION, job, pid: process.pid, program, coordinator, access };
  writeWorkFile(join(folder, CARD_NAME), JSON.stringify(card));
}

function readCard(folder: string): JobCard[] {
  try {
    // Anyone can put a folder there, and a card says where to connect.
    const stats = lstatSync(folder);
    if (!stats.isDirectory() || stats.uid !== (process.getuid?.() ?? stats.uid)) return [];
    const card = JSON.parse(readFileSync(join(folder, CARD_NAME), "utf8")) as JobCard;
    process.kill(card.pid, 0);
    return card.version === CARD_VERSION ? [card] : [];
  } catch {
    // No job's folder, or its launcher is gone.
    return [];
  }
}

/** This user's jobs on this machine. */
export function findJobCards(): JobCard[] {
  if (!existsSync(tmpdir())) return [];
  const names = readdirSync(tmpdir()).filter((name) => name.startsWith("rankwire-"));
  return names.flatMap((name) => readCard(join(tmpdir(), name))).sort((a, b) => a.pid - b.pid);
}
