// The entry point of each rank's thread under `rankwire rank`.
import { workerData } from "node:worker_threads";
import { becomeRank } from "../threads/become-rank";
import type { ThreadOrders } from "../threads/link";
import { sharedOutput } from "../threads/streams";
import { runToItsEnd } from "./run-to-its-end";
import type { ThreadTask } from "./threads";

const orders = workerData as ThreadOrders<ThreadTask>;
const { seat, words, task } = orders;
becomeRank(orders, {
  stdout: sharedOutput(1, words, seat.index),
  stderr: sharedOutput(2, words, seat.index),
  hasInput: seat.index === 0,
});
Object.assign(process.env, task.environment);
void runToItsEnd(task);
