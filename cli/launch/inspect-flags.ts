import type { Command } from "commander";
import { LAST_PORT } from "../../lib/address";
import { MpiError } from "../../lib/errors";
import type { Inspection } from "./rank-link";

const FLAGS = ["--inspect", "--inspect-brk"];
/** Node's own, which debuggers look at first. */
const FIRST_PORT = 9229;

export interface InspectFlags {
  readonly inspect?: string;
  readonly inspectBrk?: string;
  readonly inspectPort?: string;
}

export function addInspectFlags(command: Command): Command {
  // As with Node, a value needs "=", or the flag would take the program for one.
  const parse = command.parseOptions.bind(command);
  command.parseOptions = (given) => {
    const { operands, unknown } = parse(given.map((word) => (FLAGS.includes(word) ? `${word}=all` : word)));
    // The program and its arguments are the last words, and must stay as they were.
    const rest = given.slice(given.length - operands.length - unknown.length);
    return { operands: rest.slice(0, operands.length), unknown: rest.slice(operands.length) };
  };
  return command
    .option("--inspect [=ranks]", "let a debugger attach to all ranks, or to some: --inspect=0,2-3")
    .option("--inspect-brk [=ranks]", "the same, but they wait for it, and stop at the program's start")
    .option(
      "--inspect-port <p>",
      `rank i listens on 127.0.0.1, port p + i; 0 for free ones (default: ${FIRST_PORT})`,
    );
}

function chosenRanks(flag: string, text: string | undefined, size: number): number[] {
  if (text === undefined) return [];
  return (text === "all" ? `0-${size - 1}` : text).split(",").flatMap((entry) => {
    const [, from, to = from] = /^\s*(\d+)(?:-(\d+))?\s*$/.exec(entry) ?? [];
    const [first, last] = [Number(from), Number(to)];
    if (first <= last && last < size) return Array.from({ length: last - first + 1 }, (_, at) => first + at);
    const detail = `${flag} takes ranks from 0 to ${size - 1}, such as ${flag}=0,2-3, not ${JSON.stringify(text)}`;
    throw new MpiError("MPI_ERR_ARG", detail);
  });
}

/** By rank. */
export function inspectionsFromFlags(flags: InspectFlags, size: number): Map<number, Inspection> {
  const { inspectPort = String(FIRST_PORT) } = flags;
  const firstPort = /^\d+$/.test(inspectPort) ? Number(inspectPort) : Infinity;
  if (firstPort + size - 1 > LAST_PORT) {
    const detail = `--inspect-port must be from 0 to ${LAST_PORT - size + 1}, not ${JSON.stringify(inspectPort)}`;
    throw new MpiError("MPI_ERR_ARG", detail);
  }
  const waiting = chosenRanks("--inspect-brk", flags.inspectBrk, size);
  return new Map(
    [...chosenRanks("--inspect", flags.inspect, size), ...waiting].map((rank) => [
      rank,
      { port: firstPort === 0 ? 0 : firstPort + rank, waitsForDebugger: waiting.includes(rank) },
    ]),
  );
}
