// `rankwire serve`: a local job whose ranks run serve-main.
import { randomBytes } from "node:crypto";
import { createServer } from "node:net";
import { join } from "node:path";
import { MpiError } from "../../lib/errors";
import { readSettings } from "../../lib/settings";
import { type JobShape, runLocalJob } from "../launch/local-job";
import { makeWorkFolder, writeWorkFile } from "../loader/work-folder";
import { stopSignal } from "../stop-signal";
import { greeting, SERVE_HOST, type ServeOrders, type ServePlan } from "./serve-plan";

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
