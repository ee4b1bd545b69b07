import { hasProgramListener, ownListener } from "../lib/own-listeners";

/**
 * Handles uncaught errors and unhandled rejections, unless the program has a handler of its own. Of several
 * that were added here, only the newest acts. Returns the function that removes it.
 */
export function onUncaught(handle: (thrown: unknown) => void): () => void {
  const listener = (thrown: unknown): void => {
    const isNewest = process.listeners("uncaughtException").at(-1) === listener;
    if (isNewest && !hasProgramListener("uncaughtException")) handle(thrown);
  };
  process.on("uncaughtException", ownListener(listener));
  return () => process.off("uncaughtException", listener);
}
