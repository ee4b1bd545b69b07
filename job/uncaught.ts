const OURS = Symbol.for("rankwire.uncaught");

/**
 * Handles uncaught errors and unhandled rejections, unless the program has a handler of its own. Of several
 * that were added here, only the newest acts. Returns the function that removes it.
 */
export function onUncaught(handle: (thrown: unknown) => void): () => void {
  const listener = (thrown: unknown): void => {
    const listeners = process.listeners("uncaughtException");
    if (listeners.at(-1) === listener && listeners.every((other) => OURS in other)) handle(thrown);
  };
  process.on("uncaughtException", Object.assign(listener, { [OURS]: true }));
  return () => process.off("uncaughtException", listener);
}
