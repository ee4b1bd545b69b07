// The ranks of the section on fence assertions. Arguments: ASSERTION:off or ASSERTION:on. peers/assertions.py is
// the same program.
import { type FenceOptions, run } from "rankwire";
import { secondsEach } from "../../cli/bench/method.js";

/** The assertions that spare a pass over the part are timed on a large one. */
const LARGE_LENGTH = 2 ** 20;
const one = Float64Array.of(1);

await run(async (world) => {
  for (const name of process.argv.slice(2)) {
    const [assertion, state] = name.split(":");
    const asserted: FenceOptions = { [assertion!]: state === "on" };
    const isAtOpening = assertion === "noPrecede" || assertion === "noPut";
    const window = await world.createWindow(new Float64Array(isAtOpening ? 1 : LARGE_LENGTH), {
      noLocks: true,
    });
    const seconds = await secondsEach(async (epochs) => {
      await world.barrier();
      const began = world.wtime();
      for (let epoch = 0; epoch < epochs; epoch++) {
        await window.fence(isAtOpening ? asserted : {});
        if (assertion === "noPut") await window.get({ target: world.rank });
        else await window.put(one, { target: (world.rank + 1) % world.size });
        await window.fence(isAtOpening ? {} : asserted);
      }
      return world.allreduce(world.wtime() - began, "max");
    });
    await window.free();
    if (world.rank === 0) console.log(JSON.stringify({ case: name, microseconds: seconds * 1e6 }));
  }
});
