import { MpiError } from "../lib/errors";
import type { Communicator } from "../services/rank/api/communicator";
import type { SimulationOptions } from "./options";
import type { Prediction } from "./outcome";

/** A prediction, and what each rank's program gave. */
export interface Simulated<T> extends Prediction {
  /** In rank order. */
  readonly results: T[];
}

/**
 * Runs `program` on every rank of a simulated job, in this thread and in virtual time. A failure rejects with a
 * `SimulationError`, and never ends the process.
 */
export async function simulate<T>(
  options: SimulationOptions,
  program: (world: Communicator) => T | Promise<T>,
): Promise<Simulated<T>> {
  // A real job's ranks should not pay for loading these, and `import()` fails in a stock CommonJS jest project.
  /* eslint-disable @typescript-eslint/no-require-imports */
  const { planOf } = require("./options") as typeof import("./options");
  const { Simulation } = require("./simulation") as typeof import("./simulation");
  /* eslint-enable @typescript-eslint/no-require-imports */
  const plan = planOf(options);
  if (typeof program !== "function") {
    throw new MpiError("MPI_ERR_ARG", "simulate takes options, and then a function of the world");
  }
  const { results, prediction } = await new Simulation(plan, { run: ({ world }) => program(world) }).run();
  return { results, ...prediction };
}
