import { run } from "rankwire";

await run((world, input: number) => input + world.rank);
