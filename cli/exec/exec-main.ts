// The program of a rank under `--exec`. It serves the rank to one command, and ends as that does.
import { randomBytes } from "node:crypto";
import { dirname, join } from "node:path";
import { exitAtFault } from "../../job/exit";
import { findHost } from "../../job/host";
import { run } from "../../job/run";
import { MpiError } from "../../lib/errors";
import { standardServices } from "../../lib/grpc/standard-services";
import { readSettings } from "../../lib/settings";
import { stateOf } from "../../services/rank/api/communicators/state";
import { Gateway } from "../../services/rank/gateway/gateway";
import { RANK_SERVICE_NAME, startGatewayServer } from "../../services/rank/gateway/server";
import { Session } from "../../services/rank/session";
import { OWN_MANIFEST } from "../own-package";
import { describeKill, ENDING_SIGNALS, signalExitCode, USER_SIGNALS } from "../signals";
import { startThroughAgent } from "./agent-link";
import { type ClientExit, type ClientOrders, type ClientProcess, spawnClient } from "./client-process";

/** How long the client's last calls get to come in after it has exited. */
const DRAIN_SECONDS = 0.5;
const LONGEST_COMMAND = 80;

const command = process.argv.slice(2);

/** Set by the chart, where the command runs in another container. */
const agentSocket = process.env.RANKWIRE_CLIENT_AGENT;

function startClient(orders: ClientOrders): ClientProcess {
  if (agentSocket) return startThroughAgent(agentSocket, orders);
  const { child, exited } = spawnClient(orders, join(dirname(OWN_MANIFEST), "clients", "python"), {
    stdio: "inherit",
  });
  return { exited, kill: (signal) => child.kill(signal) };
}

/** The rank outlives a signal for as long as its client does, which may still make calls as it ends. */
function tieTo(client: ClientProcess, isSupervised: boolean): void {
  const getsThemToo = !agentSocket && (isSupervised || findHost()?.signalsGroup === true);
  for (const signal of ENDING_SIGNALS) process.on(signal, () => getsThemToo || client.kill(signal));
  for (const signal of USER_SIGNALS) process.on(signal, () => client.kill(signal));
  process.on("exit", () => client.kill("SIGKILL"));
}

function failureOf({ code, signal, trouble }: ClientExit): { exitCode: number; message: string } | undefined {
  if (code === 0) return undefined;
  const words = command.join(" ").replace(/\s+/g, " ");
  const name = `\`${words.length > LONGEST_COMMAND ? `${words.slice(0, LONGEST_COMMAND)}…` : words}\``;
  if (signal === null)
    return { exitCode: code!, message: `${name} ${trouble ?? `exited with code ${code!}`}` };
  return { exitCode: signalExitCode(signal), message: `${name} ${describeKill(signal)}` };
}

async function serveClient(session: Session): Promise<void> {
  const { rank, size } = session.world;
  const given = readSettings(process.env);
  const settings = { ...given, token: given.token?.trim() ?? randomBytes(32).toString("base64url") };
  const gateway = new Gateway(settings);
  const generation = gateway.attach(session, { servesProgram: true });
  const { services } = standardServices(RANK_SERVICE_NAME);
  const server = await startGatewayServer("127.0.0.1:0", settings, gateway, services);
  const variables = {
    RANKWIRE_ADDRESS: server.address,
    RANKWIRE_TOKEN: settings.token,
    RANKWIRE_RANK: String(rank),
    RANKWIRE_SIZE: String(size),
    ...(settings.attempt !== undefined && { RANKWIRE_ATTEMPT: String(settings.attempt) }),
  };
  const client = startClient({ command, variables });
  tieTo(client, settings.supervisor !== undefined);
  // From then on no other rank depends on this one, though the client may work on.
  let hasFinalized = false as boolean;
  void generation.ended.then((cause) => (hasFinalized = cause === undefined) && findHost()?.finalized());

  const failure = failureOf(await client.exited);
  await server.drain(DRAIN_SECONDS);
  if (failure === undefined) generation.waits.hasLeft = !generation.isFinalizing;
  else if (hasFinalized)
    await exitAtFault(`rank ${rank} failed: ${failure.message}`, failure.exitCode, settings.graceSeconds);
  else {
    generation.fail(failure.exitCode, failure.message);
    await session.failed;
  }
}

// A rank that polled would take the core that its client needs.
process.env.RANKWIRE_POLL_SECONDS ??= "0";
void run((world) => {
  const { runtime } = stateOf(world);
  if (!(runtime instanceof Session))
    throw new MpiError("MPI_ERR_INTERN", "the world has no session to serve");
  return serveClient(runtime);
});
