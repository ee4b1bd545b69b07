import { MpiError } from "../../../lib/errors";
import { checkOptions } from "./arguments";

/** What each constructor of a communicator takes besides `signal`. */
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
} satisfies Record<string, string[]>;

/** Programs run with their types unchecked, so a misspelt option would otherwise read as its default. */
export function checkKnownOptions(call: keyof typeof OPTION_NAMES, options: unknown): void {
  const names = [...OPTION_NAMES[call], "signal"];
  checkOptions(options, `{ ${names.join(", ")} }`);
  if (!isLiteral(options)) return;
  const unknown = Object.keys(options).find((name) => !names.includes(name));
  if (unknown === undefined) return;
  const known = names.map((name) => `\`${name}\``).join(", ");
  throw new MpiError("MPI_ERR_ARG", `${call} has no option \`${unknown}\`: it takes ${known}`);
}

/** An instance has fields of its own business: a grid, for one, serves as the options of `createCart`. */
function isLiteral(options: unknown): options is object {
  if (options === undefined || options === null) return false;
  const prototype: unknown = Object.getPrototypeOf(options);
  return prototype === null || Object.getPrototypeOf(prototype) === null;
}
