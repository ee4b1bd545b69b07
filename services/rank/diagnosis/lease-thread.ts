// A rank's second thread. It only looks whether the event loop turns, until it finds it held. It never stops at the
// program's breakpoints, and always stops with the process, which is what a lease should tell apart.
import { parentPort, workerData } from "node:worker_threads";
import { Journal } from "./journal";
import type { LeaseOrders, Renewer } from "./renewer";

/** What the rank's thread is to evaluate if it lets the time in `dueMs`, since the Unix epoch, go by. */
export interface Reminder {
  readonly expression: string;
  readonly dueMs: Float64Array;
}

const REMINDER_LOOK_MS = 250;

const orders = workerData as LeaseOrders;
const journal = new Journal(orders.journal);
// Longer than a tick, or two looks could fall between two ticks of an idle rank.
const lookSeconds = 1.25 * orders.tickSeconds;
let lastTurns = 0;
let heldLooks = 0;
let renewer: Promise<Renewer> | undefined;
let isInterrupting = false;

async function renew(frames?: string[]): Promise<void> {
  renewer ??= import("./renewer.js").then(({ Renewer }) => new Renewer(orders, journal));
  (await renewer).renew(frames && { frames }, showStack);
}

/** One at a time, as a rank in a native call takes none. A Node without an inspector costs only the interruption. */
function interrupt(work: () => Promise<unknown>): void {
  if (isInterrupting) return;
  isInterrupting = true;
  void work()
    .catch(() => undefined)
    .finally(() => (isInterrupting = false));
}

function showStack(): void {
  interrupt(async () => {
    const frames = await (await import("./stack-reader.js")).readStack(orders.threadId);
    if (frames.length > 0) await renew(frames);
  });
}

function remind({ expression, dueMs }: Reminder): void {
  setInterval(() => {
    if (Date.now() < dueMs[0]! + REMINDER_LOOK_MS) return;
    interrupt(async () => (await import("./interrupt.js")).evaluateIn(orders.threadId, expression));
  }, REMINDER_LOOK_MS);
}

function look(): void {
  heldLooks = journal.turns === lastTurns ? heldLooks + 1 : 0;
  lastTurns = journal.turns;
  if (heldLooks === 0) return;
  void renew();
  // In time for the warning that names this rank as late.
  const { waitWarningSeconds } = orders.settings;
  if (waitWarningSeconds > 0 && (heldLooks + 3) * lookSeconds >= waitWarningSeconds) showStack();
}

setInterval(look, lookSeconds * 1000);
parentPort!.on("message", (message: "stack" | Reminder) =>
  message === "stack" ? showStack() : remind(message),
);
