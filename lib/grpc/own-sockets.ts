import type { Server, Socket } from "node:net";

/** This thread's spliced connections, and the listeners that its peers dial. */
const handles = new Set<Server | Socket>();
const idle = new WeakSet<Server | Socket>();
let areReferenced = true;

export function own<T extends Server | Socket>(handle: T): T {
  if (!handles.has(handle)) handle.once("close", () => handles.delete(handle));
  handles.add(handle);
  if (!areReferenced) handle.unref();
  return handle;
}

/** Whether they keep the event loop alive, later ones too. Without them, only the program's own work does. */
export function setReferenced(on: boolean): void {
  areReferenced = on;
  for (const handle of handles) {
    if (on && !idle.has(handle)) handle.ref();
    else handle.unref();
  }
}

/** An idle connection never keeps the event loop alive. */
export function setIdle(socket: Socket, isIdle: boolean): void {
  if (isIdle) idle.add(socket.unref());
  else if (idle.delete(socket) && areReferenced) socket.ref();
}
