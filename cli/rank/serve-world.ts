// `rankwire serve`: a local job whose ranks run serve-main.
import { randomBytes } from "node:crypto";
import { createServer } from "node:net";
import { join } from "node:path";
import { MpiError } from "../../lib/errors";
import { readSettings } from "../../lib/settings";
import { type JobShape, runLocalJob } from "../launch/local-job";
import { makeWorkFolder, writeWorkFile } from "../loader/work-folder";
import { stopSignal } from "../signals";

const SERVE_HOST = "127.0.0.1";

interface ServePlan {
  /** Rank 0's, even if that runs the program. */
  readonly port: number;
  /** The first ranks run the program, and clients drive the rest. */
  readonly programRanks: number;
  readonly program: string | undefined;
  readonly args: readonly string[];
}

/** What each rank's process is told. */
export interface ServeOrders extends ServePlan {
  readonly host: string;
  /** For the first served rank to print, once the world has formed. */
  readonly greeting: string;
}

function shellQuoted(text: string): string {
  return /^[\w./-]+$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`;
}

/** What a newcomer needs next. `tokenFile` holds the token, if we made one up. */
function greeting(plan: ServePlan, size: number, tokenFile: string | undefined, usesTls: boolean): string {
  const { port, programRanks: first } = plan;
  const ports = { first: port + first, last: port + size - 1 };
  const span = (from: number, to: number): string => (from === to ? `${from}` : `${from} to ${to}`);
  const ranks = (from: number, to: number): string => `${from === to ? "rank" : "ranks"} ${span(from, to)}`;
  const grpcurl = `grpcurl ${usesTls ? "-cacert CA.pem" : "-plaintext"} -H "authorization: Bearer $RANKWIRE_TOKEN"`;
  const allreduce = [
    `  for port in $(seq ${ports.first} ${ports.last}); do`,
    `    ${grpcurl} \\`,
    `      -d '{"op": "OP_SUM", "data": {"float64": {"values": [1, 2]}}}' \\`,
    `      ${SERVE_HOST}:$port rankwire.v1.RankService/Allreduce &`,
    "  done; wait",
  ];
  return [
    `The world is ready: ${ranks(first, size - 1)} on ${SERVE_HOST}, ${first === size - 1 ? "port" : "ports"} ${span(ports.first, ports.last)}.`,
    ...(first > 0
      ? [`The program runs as ${ranks(0, first - 1)}, and ends once clients have called Finalize.`]
      : []),
    `In another shell${tokenFile === undefined ? ", with the token in RANKWIRE_TOKEN" : ""}:`,
    "",
    ...(tokenFile === undefined ? [] : [`  export RANKWIRE_TOKEN=$(cat ${shellQuoted(tokenFile)})`]),
    `  ${grpcurl} ${SERVE_HOST}:${ports.first} describe rankwire.v1.RankService`,
    ...(first > 0 ? [] : allreduce),
    "",
    "Ctrl-C stops it.",
  ].join("\n");
}

/** Before any rank starts, so that the user gets one message, and nothing half started. */
async function checkPort(port: number, rank: number): Promise<void> {
  const probe = createServer();
  const refusal = await new Promise<NodeJS.ErrnoException | undefined>((resolve) => {
    probe.once("error", resolve).listen(port, SERVE_HOST, () => probe.close(() => resolve(undefined)));
  });
  if (refusal === undefined) return;
  const reason =
    refusal.code === "EADDRINUSE" ? "is taken by another process" : `is barred (${refusal.message})`;
  throw new MpiError(
    "MPI_ERR_OTHER",
    `port ${port}, for rank ${rank}, ${reason}: choose another with --port`,
  );
}

/** Resolves with the exit code. */
export async function serveWorld(shape: JobShape, plan: ServePlan): Promise<number> {
  for (let rank = plan.programRanks; rank < shape.size; rank++) await checkPort(plan.port + rank, rank);
  const { token: given, tlsCert } = readSettings(process.env, shape.settings);
  const token = given ?? randomBytes(32).toString("base64url");
  // In a file, as output often ends up in a log.
  const tokenFile = given === undefined ? join(makeWorkFolder(), "token") : undefined;
  if (tokenFile !== undefined) writeWorkFile(tokenFile, token);

  const orders: ServeOrders = {
    ...plan,
    host: SERVE_HOST,
    greeting: greeting(plan, shape.size, tokenFile, tlsCert !== undefined),
  };
  const stopping = { wasAsked: false };
  void stopSignal().then(() => (stopping.wasAsked = true));
  const exitCode = await runLocalJob({
    ...shape,
    settings: { ...shape.settings, token },
    program: join(__dirname, "serve-main.js"),
    isBuiltIn: true,
    args: [JSON.stringify(orders)],
  });
  // A signal is how a service is meant to end, but it cuts a program short.
  return stopping.wasAsked && plan.program === undefined ? 0 : exitCode;
}
