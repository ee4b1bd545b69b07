// The first task of a job that has no coordinator. It hosts the services, and runs its rank in a child process, so
// that the services answer while that rank computes, and can tell the others when it dies.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { type Address, formatAddress, isLoopback } from "../../lib/address";
import { readSettings, type Settings, toEnvironment } from "../../lib/settings";
import { after } from "../../lib/timer";
import { startLocalServices } from "../launch/local-services";
import { signalExitCode } from "../signals";

export async function hostServices({ host, port }: Address, placed: Partial<Settings>): Promise<never> {
  const settings = readSettings(process.env, placed);
  const bound = isLoopback(host) ? host : host.includes(":") ? "::" : "0.0.0.0";
  const listen = formatAddress({ host: bound, port });
  const shards = { count: 1, socketFolder: undefined, advertise: host };
  const services = await startLocalServices(listen, settings, shards, { flag: "--first-host HOST:PORT" });
  const rank = spawn(process.execPath, [...process.execArgv, ...process.argv.slice(1)], {
    env: { ...process.env, ...toEnvironment(placed) },
    stdio: "inherit",
  });
  // Schedulers signal all processes of a task, so passing a signal on would deliver it twice.
  process.on("SIGUSR2", () => undefined);
  for (const signal of ["SIGINT", "SIGTERM"] as const)
    process.once(signal, () => after(settings.graceSeconds + 1, () => rank.kill("SIGKILL")));
  const [code, signal] = (await once(rank, "exit")) as [number | null, NodeJS.Signals];
  await services.whenUnattended();
  await services.close();
  process.exit(code ?? signalExitCode(signal));
}
