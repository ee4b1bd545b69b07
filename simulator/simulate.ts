import { fromPayload, toPayload } from "../services/rank/datatypes/payloads";
import { MpiError } from "../lib/errors";
import type { Communicator } from "../services/rank/api/communicators/communicator";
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
export async function simulate<T, Input = undefined>(
  options: SimulationOptions<Input>,
  program: (world: Communicator, input: Input) => T | Promise<T>,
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
  const { type, data } = toPayload(options.input);
  // Each rank gets a copy, as in a real job.
  const ownInput = (): Input => fromPayload({ type, data: Uint8Array.prototype.slice.call(data) }) as Input;
  const { results, prediction } = await new Simulation(plan, {
    run: ({ world }) => program(world, ownInput()),
  }).run();
  return { results, ...prediction };
}
