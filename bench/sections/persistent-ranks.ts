// The ranks of the section on persistent collectives. Arguments: CALL:BYTES:plain or CALL:BYTES:persistent.
import { run } from "rankwire";
import { secondsEach } from "../../cli/bench/method.js";

await run(async (world) => {
  for (const name of process.argv.slice(2)) {
    const [call, bytes, form] = name.split(":");
    const data = new Float64Array(Number(bytes) / 8);
    const inPlace = { into: data };
    const blocks = { ...inPlace, count: data.length / world.size };
    using request = await (call === "allreduce"
      ? world.allreduceInit(data, "sum", inPlace)
      : world.alltoallvInit(data, blocks));
    const plain = (): Promise<unknown> =>
      call === "allreduce" ? world.allreduce(data, "sum", inPlace) : world.alltoallv(data, blocks);
    const once = form === "plain" ? plain : () => request.start();
    const seconds = await secondsEach(async (calls) => {
      await world.barrier();
      const began = world.wtime();
      for (let made = 0; made < calls; made++) await once();
      return world.allreduce(world.wtime() - began, "max");
    });
    if (world.rank === 0) console.log(JSON.stringify({ case: name, microseconds: seconds * 1e6 }));
  }
});
