// What each rank's process runs under `rankwire serve`.
import { findHost } from "../../job/host";
import { messageOf } from "../../lib/errors";
import { readSettings } from "../../lib/settings";
import { stopSignal } from "../signals";
import type { ServeOrders } from "./serve-world";

/** The launcher ends the job at its first failure, so only Finalize leads to another generation. */
async function serve(
  { host, port, programRanks, program, greeting }: ServeOrders,
  rank: number,
): Promise<never> {
  const stopped = stopSignal();
  const { startServedRank } = await import("../../job/served-rank.js");
  const settings = readSettings(process.env, { clientListen: `${host}:${port + rank}` });
  const served = await startServedRank(settings);
  void stopped
    .then((signal) => served.stop(`the world was stopped by ${signal}`))
    .then(() => process.exit(0));
  findHost()?.joining();
  let generation = await served.join();
  if (rank === programRanks) console.log(greeting);
  while ((await generation.ended) === undefined && program === undefined) generation = await served.join();
  const failure = await generation.ended;
  if (failure === undefined) findHost()?.finalized();
  await served.stop("the job has ended");
  process.exit(failure === undefined ? 0 : 1);
}

async function main(orders: ServeOrders): Promise<void> {
  const { rank = 0, graceSeconds } = readSettings(process.env);
  if (rank >= orders.programRanks) return serve(orders, rank);
  const { runAsRank } = await import("./program.js");
  return runAsRank(orders.program!, orders.args, graceSeconds);
}

main(JSON.parse(process.argv[2]!) as ServeOrders).catch((thrown: unknown) => {
  findHost()?.report(messageOf(thrown));
  process.exit(1);
});
