// A rank that gRPC clients drive. Its port stays open while generations of the job come and go.
import { setTimeout as sleep } from "node:timers/promises";
import { messageOf, MpiError } from "../lib/errors";
import { standardServices } from "../lib/grpc/standard-services";
import type { LogFields } from "../lib/log";
import type { Settings } from "../lib/settings";
import { openTelemetry } from "../lib/tracing";
import { Gateway } from "../services/rank/gateway/gateway";
import type { Generation } from "../services/rank/gateway/generation";
import { RANK_SERVICE_NAME, startGatewayServer } from "../services/rank/gateway/server";
import { joinJob } from "./join";

/** Between attempts to join. A refusal often passes, as when old pods are still leaving. */
const REJOIN_MS = 500;

/** How long the last answers get to leave when the rank stops. */
const DRAIN_SECONDS = 0.5;

export interface ServedRank {
  /** Where clients reach it, as host:port. */
  readonly address: string;
  /** Joins the job, and resolves once the world has formed. */
  join(): Promise<Generation>;
  /** Joins each generation in turn, until `stop`. `log` hears of every change, once. */
  keepJoined(log: (line: string, fields?: LogFields) => void): Promise<void>;
  /** Leaves the job, fails the calls in flight with `cause`, and closes the port. */
  stop(cause: string): Promise<void>;
}

export async function startServedRank(settings: Settings): Promise<ServedRank> {
  // Joining is tried for ever, so a metrics port that is taken must be refused now.
  await openTelemetry(settings);
  const gateway = new Gateway(settings);
  const standard = standardServices(RANK_SERVICE_NAME, false);
  const server = await startGatewayServer(settings.clientListen, settings, gateway, standard.services);
  let current: Generation | undefined;
  let stopped: MpiError | undefined;

  async function join(): Promise<Generation> {
    const session = await joinJob(settings);
    const generation = (current = gateway.attach(session));
    void generation.ended.then(() => standard.setReady(false));
    standard.setReady(true);
    if (stopped) session.onLost(stopped);
    return generation;
  }

  async function keepJoined(log: (line: string, fields?: LogFields) => void): Promise<void> {
    for (let lastRefusal = ""; !stopped;) {
      try {
        const { id, ended, session } = await join();
        const fields = { generation: id, rank: session.world.rank };
        lastRefusal = "";
        log(
          `generation ${id} has formed: this is rank ${session.world.rank} of ${session.world.size}`,
          fields,
        );
        await ended;
        log(gateway.absence, fields);
      } catch (thrown) {
        if (messageOf(thrown) !== lastRefusal) log(`not joined yet, and trying again: ${messageOf(thrown)}`);
        gateway.absence = lastRefusal = messageOf(thrown);
        await sleep(REJOIN_MS);
      }
    }
  }

  async function stop(cause: string): Promise<void> {
    stopped = new MpiError("MPI_ERR_PROC_FAILED", cause);
    current?.session.onLost(stopped);
    await server.drain(DRAIN_SECONDS);
  }

  return { address: server.address, join, keepJoined, stop };
}
