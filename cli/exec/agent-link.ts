// The rank's side of a client that runs in another container of its pod. They speak in lines of JSON.
import { connect, type Socket } from "node:net";
import { createInterface } from "node:readline";
import { messageOf } from "../../lib/errors";
import { sleep } from "../../lib/timer";
import type { ClientProcess, ClientExit, ClientOrders } from "./client-process";

export type ToAgent = { readonly start: ClientOrders } | { readonly signal: NodeJS.Signals };
export type FromAgent =
  { readonly stream: "stdout" | "stderr"; readonly base64: string } | { readonly exit: ClientExit };

/** Kubernetes has started the agent before this container, but may be starting it again after a crash. */
const PATIENCE_MS = 60_000;
const RETRY_MS = 100;

async function reach(path: string): Promise<Socket> {
  for (const deadline = Date.now() + PATIENCE_MS; ; await sleep(RETRY_MS)) {
    try {
      return await new Promise((resolve, reject) => {
        const socket: Socket = connect(path, () => resolve(socket)).on("error", reject);
      });
    } catch (thrown) {
      if (Date.now() > deadline) throw thrown;
    }
  }
}

/** The client's output becomes this process's, so that one log has it beside the cause of a failure. */
function follow(socket: Socket): Promise<ClientExit> {
  return new Promise((resolve) => {
    const trouble = "ended with its container (the system does that when memory runs out)";
    socket.once("close", () => resolve({ code: 137, signal: null, trouble }));
    const lines = createInterface({ input: socket }).on("error", () => undefined);
    lines.on("line", (line) => {
      const news = JSON.parse(line) as FromAgent;
      if ("exit" in news) resolve(news.exit);
      else process[news.stream].write(news.base64, "base64");
    });
  });
}

export function startThroughAgent(path: string, orders: ClientOrders): ClientProcess {
  const reached = reach(path);
  const send = (order: ToAgent): void =>
    void reached.then(
      (socket) => socket.write(`${JSON.stringify(order)}\n`),
      () => undefined,
    );
  send({ start: orders });
  const exited = reached.then(
    (socket) => follow(socket).finally(() => socket.destroy()),
    (thrown: unknown) => {
      const trouble = `could not be started, as its container does not answer: ${messageOf(thrown)}`;
      return { code: 126, signal: null, trouble };
    },
  );
  return { exited, kill: (signal) => send({ signal }) };
}
