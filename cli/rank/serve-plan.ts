export const SERVE_HOST = "127.0.0.1";

export interface ServePlan {
  /** Rank 0's, even if that runs the program. */
  readonly port: number;
  /** The first ranks run the program, and clients drive the rest. */
  readonly programRanks: number;
  readonly program: string | undefined;
  readonly args: readonly string[];
}

/** What each rank's process is told. */
export interface ServeOrders extends ServePlan {
  /** For the first served rank to print, once the world has formed. */
  readonly greeting: string;
}

function shellQuoted(text: string): string {
  return /^[\w./-]+$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`;
}

/** What a newcomer needs next. `tokenFile` holds the token, if we made one up. */
export function greeting(
  plan: ServePlan,
  size: number,
  tokenFile: string | undefined,
  usesTls: boolean,
): string {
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
