import type { Server, Socket } from "node:net";

/** This thread's spliced connections, and the listeners that its peers dial. */
const handles = new Set<Server | Socket>();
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
    if (on) handle.ref();
    else handle.unref();
  }
}
