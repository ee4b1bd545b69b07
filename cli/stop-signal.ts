/** Resolves when a service is asked to stop. As a container's first process, Node would ignore the request. */
export function stopSignal(): Promise<NodeJS.Signals> {
  return new Promise((resolve) => process.once("SIGINT", resolve).once("SIGTERM", resolve));
}
