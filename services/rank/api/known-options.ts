import { OptionNames } from "../../../lib/option-names";
import { checkOptions } from "./arguments";

const STATUS_FIELDS = ["data", "type", "count", "recv"];

/** One object may serve a send and its receive. */
export const MESSAGE_OPTIONS = new OptionNames(["dest", "source", "tag", "into", "signal"], STATUS_FIELDS);
export const SENDRECV_OPTIONS = new OptionNames(["dest", "source", "sendTag", "recvTag", "into", "signal"]);

/** What each constructor of a communicator, and each pattern, takes besides `signal`. */
const OPTION_NAMES = {
  dup: [],
  split: ["color", "key"],
  splitByNode: ["key"],
  create: [],
  createGroup: ["tag"],
  createIntercomm: ["peer", "remoteLeader", "localLeader", "tag"],
  createCart: ["dims", "periodic"],
  createDistGraphAdjacent: ["sources", "destinations", "sourceWeights", "destinationWeights"],
  createDistGraph: ["edges"],
  sub: [],
  merge: ["high"],
  readLines: ["batchBytes", "encoding", "lockstep"],
  writeInOrder: ["append"],
  parallelMap: ["ordered", "ahead", "onProgress"],
} satisfies Record<string, string[]>;

export function checkKnownOptions(call: keyof typeof OPTION_NAMES, options: unknown): void {
  const names = [...OPTION_NAMES[call], "signal"];
  checkOptions(options, `{ ${names.join(", ")} }`);
  new OptionNames(names).check(call, options as object | undefined);
}
