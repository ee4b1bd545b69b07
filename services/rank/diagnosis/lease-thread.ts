// A rank's second thread. It only looks whether the event loop turns, until it finds it held. It never stops at the
// program's breakpoints, and always stops with the process, which is what a lease should tell apart.
import { workerData } from "node:worker_threads";
import { Journal } from "./journal";
import type { LeaseOrders, Renewer } from "./renewer";

const orders = workerData as LeaseOrders;
const journal = new Journal(orders.journal);
let lastTurns = 0;
let renewer: Promise<Renewer> | undefined;

function look(): void {
  const isHeld = journal.turns === lastTurns;
  lastTurns = journal.turns;
  if (!isHeld) return;
  renewer ??= import("./renewer.js").then(({ Renewer }) => new Renewer(orders, journal));
  void renewer.then((loaded) => loaded.renew());
}

// Longer than a tick, or two looks could fall between two ticks of an idle rank.
setInterval(look, 1.25 * orders.tickSeconds * 1000);
