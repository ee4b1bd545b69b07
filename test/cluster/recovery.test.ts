// Jobs that lose pods, and go on or start again. test/cluster/nodes.test.ts has those that lose a node.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { middleAfter } from "../support/jacobi";
import { program, ROOT } from "../support/launch";
import { kubectl, Release, until } from "./cluster";

const job = new Release("recovery");
const window = { replicas: 0 };

test("a fault-tolerant job outlives its coordinator and a pod, and takes the replacement in", async () => {
  const text = readFileSync(join(ROOT, "examples", "regrow.ts"), "utf8");
  await job.apply({
    ranks: 2,
    window,
    faultTolerant: true,
    program: text,
    args: ["--kill=1", "--wait-for=2"],
  });
  await job.waitForLog(/^sweep \d+: 1 ranks/, 1);
  const [, victim] = await job.rankPods();
  await kubectl("delete", "pod", job.selector("coordinator"));
  await until("the job has resumed", async () => (await job.logs("coordinator")).includes("have come back"));
  await kubectl("delete", "pod", victim);

  expect(await job.outcome()).toBe("Complete");
  expect(await job.logs()).toContain(`= ${middleAfter(200)} after 200 sweeps, on 2 ranks`);
  expect(await job.logs("coordinator")).toContain("every rank has exited with success");
  expect(
    await kubectl("exec", "deployment/recovery-coordinator", "--", "node", "/app/dist/cli/main.js", "status"),
  ).toMatch(/: succeeded, 2 ranks/);
});

test("a failure after finalize restarts all ranks in their pods, and is the cause", async () => {
  const text = `${program(`console.log("computed");`)}
    if (process.env.RANKWIRE_RANK === "0") require("fs").writeFileSync("result.txt", "");`;
  await job.apply({ ranks: 2, window, restarts: 1, program: text });

  expect(await job.outcome()).toBe("Failed");
  const logs = await Promise.all((await job.rankPods()).map((pod) => kubectl("logs", pod)));
  expect(logs.map((log) => log.match(/^computed/gm)?.length).filter(Boolean)).toEqual([2, 2]);
  for (const log of logs) expect(log).toMatch(/the job has failed: rank 0 on .*EROFS/);
});
