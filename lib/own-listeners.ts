// Tells our listeners on `process` from the program's. The symbol is registered, so every copy of the package agrees.
const OURS = Symbol.for("rankwire.listener.v1");

export function ownListener<T extends object>(listener: T): T {
  return Object.assign(listener, { [OURS]: true });
}

export function hasProgramListener(event: string): boolean {
  return (process as NodeJS.EventEmitter).listeners(event).some((listener) => !(OURS in listener));
}
