// The entry point of each rank's thread under the launcher. Its task says whether it has standard input.
import { workerData } from "node:worker_threads";
import { becomeRank } from "../threads/become-rank";
import type { ThreadOrders } from "../threads/link";
import { ownOutput } from "../threads/streams";
import { runLaunchedRank } from "./launched-rank";
import { descriptorsOf } from "./rank-link";

const orders = workerData as ThreadOrders<boolean>;
const { stdout, stderr } = descriptorsOf(orders.seat.index);
becomeRank(orders, { stdout: ownOutput(stdout), stderr: ownOutput(stderr), hasInput: orders.task });
runLaunchedRank(orders.seat.index);
