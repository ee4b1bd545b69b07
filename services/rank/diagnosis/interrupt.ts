// Runs in the lease thread. V8's inspector can interrupt any JavaScript, also an endless loop. The session is
// between two threads of one process, so no port is opened, and the debugger, which would slow the program, stays off.
import { Session } from "node:inspector";

interface Evaluated {
  readonly result?: { readonly value?: unknown };
}

/** Only the main thread can be connected to, and it passes messages on to the others. */
function relay(session: Session, threadId: number, params: object, done: (answer?: Evaluated) => void): void {
  let ownId: string | undefined;
  session.on("NodeWorker.attachedToWorker", ({ params: { sessionId, workerInfo } }) => {
    if (!workerInfo.title.toLowerCase().startsWith(`[worker ${threadId}]`)) return;
    ownId = sessionId;
    const message = JSON.stringify({ id: 1, method: "Runtime.evaluate", params });
    session.post("NodeWorker.sendMessageToWorker", { sessionId, message });
  });
  session.on("NodeWorker.receivedMessageFromWorker", ({ params: { sessionId, message } }) => {
    if (sessionId === ownId) done((JSON.parse(message) as { result?: Evaluated }).result);
  });
  session.post("NodeWorker.enable", { waitForDebuggerOnStart: false });
}

/** Evaluates `expression` on top of whatever a thread is running. A thread in a native call answers after that call. */
export function evaluateIn(threadId: number, expression: string): Promise<unknown> {
  const session = new Session();
  const params = { expression, silent: true, returnByValue: true };
  return new Promise<Evaluated | undefined>((resolve) => {
    session.connectToMainThread();
    if (threadId === 0) session.post("Runtime.evaluate", params, (_error, answer) => resolve(answer));
    else relay(session, threadId, params, resolve);
  })
    .then((answer) => answer?.result?.value)
    .finally(() => session.disconnect());
}
