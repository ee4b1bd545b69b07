import type { Settings } from "../../lib/settings";
import { planOf, type SimulationOptions } from "../options";
import { type Prediction, SimulationError } from "../outcome";
import { Simulation } from "../simulation";
import { Zeros } from "./collective-actions";
import { Player } from "./player";
import { explainStuckTrace } from "./stuck";
import { Trace } from "./trace";

/** Plays a time-independent trace on a simulated job. */
export async function replay(
  paths: readonly string[],
  options: Pick<SimulationOptions, "platform" | "timeline"> = {},
  settings: Partial<Settings> = {},
): Promise<Prediction & { actions: number }> {
  const trace = new Trace(paths);
  const plan = planOf({ ...options, size: trace.size }, settings);
  const zeros = new Zeros();
  const players: Player[] = [];
  const simulation = new Simulation(
    { ...plan, traced: true },
    {
      isClosed: true,
      run: (simulated) =>
        (players[simulated.world.rank] = new Player(simulated, trace, plan.platform, zeros)).play(),
      explainDeadlock(sessions) {
        // A mistyped line further on is the likelier cause.
        for (const player of players) player.checkRest();
        return explainStuckTrace(players, sessions);
      },
    },
  );
  try {
    const { prediction } = await simulation.run();
    return { ...prediction, actions: players.reduce((total, { actionCount }) => total + actionCount, 0) };
  } catch (thrown) {
    throw thrown instanceof SimulationError ? thrown.cause : thrown;
  }
}
