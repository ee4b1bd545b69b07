import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { Worker } from "node:worker_threads";
import { BusyThreads } from "./busy-threads";

const onLinux = process.platform === "linux" ? test : test.skip;

onLinux("a thread is seen for as long as it works, with no regard to its share of the CPU", async () => {
  const threads = new BusyThreads();
  const until = async (isBusy) => {
    while (threads.look() !== isBusy) await sleep(5);
    return isBusy;
  };
  const worker = new Worker("for (;;);", { eval: true });
  await once(worker, "online");
  expect(await until(true).finally(() => worker.terminate())).toBe(true);
  expect(await until(false)).toBe(false);
});
