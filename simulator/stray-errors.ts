type ErrorListener = ((thrown: unknown) => void) & { readonly isOwn?: () => boolean };

/**
 * Handles the uncaught errors and unhandled rejections for which `isOwn` holds. Any other goes the way that it
 * would without this. Returns the function that stops it.
 */
export function catchStrayErrors(isOwn: () => boolean, handle: (thrown: unknown) => void): () => void {
  const listen = (thrown: unknown): void => {
    if (isOwn()) return handle(thrown);
    const listeners = process.listeners("uncaughtException") as ErrorListener[];
    if (listeners.some((other) => other.isOwn?.() !== false)) return;
    process.removeAllListeners("uncaughtException");
    process.nextTick(() => {
      throw thrown;
    });
  };
  const listener = Object.assign(listen, { isOwn });
  process.on("uncaughtException", listener);
  return () => process.off("uncaughtException", listener);
}
