import { Command } from "commander";
import { MpiError } from "../../lib/errors";

export function algorithmsCommand(): Command {
  return new Command("algorithms")
    .description("list the algorithms of each collective")
    .argument("[collective]", "only this one, such as allreduce")
    .option("--json", "print them as JSON")
    .action(async (only: string | undefined, { json }: { json?: boolean }) => {
      const { algorithmsOf, COLLECTIVES, FAMILIES, FAMILY_OF, isCollective } =
        await import("../../services/rank/collectives/selection/registry.js");
      if (only !== undefined && !isCollective(only)) {
        throw new MpiError(
          "MPI_ERR_ARG",
          `${JSON.stringify(only)} is no collective: use one of ${COLLECTIVES.join(", ")}`,
        );
      }
      const families = (only === undefined ? FAMILIES : [FAMILY_OF[only]]).map((family) => ({
        collectives: COLLECTIVES.filter((collective) => FAMILY_OF[collective] === family),
        algorithms: algorithmsOf(family).map(({ name, summary }, index) => ({
          name,
          general: index === 0,
          summary,
        })),
      }));
      if (json) return console.log(JSON.stringify(families, undefined, 2));
      for (const { collectives, algorithms } of families) {
        const lines = algorithms.map(
          ({ name, general, summary }) => `  ${(general ? `${name} *` : name).padEnd(24)}${summary}`,
        );
        console.log([collectives.join(", "), ...lines, ""].join("\n"));
      }
      console.log("* the general algorithm, which serves every call and cannot be turned off");
      console.log("Choose with { algorithm } in a call, or with `rankwire run --algorithm allreduce=ring`.");
    });
}
