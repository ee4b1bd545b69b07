// A worker of a parallel map. It answers every task that it gets, so the root always knows what to wait for.
import { types } from "node:util";
import { messageOf } from "../../../lib/errors";
import { nextTurn } from "../../../lib/timer";
import type { Communicator } from "../api/communicator";

export const ROOT = 0;
export const TASK_TAG = 0;
export const ANSWER_TAG = 1;

/** The root sends `undefined` in place of a task to end the map. */
export interface Task<Item> {
  readonly item: Item;
  readonly index: number;
}

export type Answer<Value> = { readonly value: Value } | { readonly error: unknown };

/** The work of parallelMap. `signal` aborts when the map ends early, and the result is no longer wanted. */
export type Mapper<Item, Value> = (
  item: Item,
  context: { readonly index: number; readonly signal: AbortSignal },
) => Value | PromiseLike<Value>;

/** Stands in for what cannot be sent as it is, such as an error of the program's own class. */
function likenessOf(thrown: unknown): Error {
  const likeness = new Error(messageOf(thrown));
  if (!types.isNativeError(thrown)) return likeness;
  const fields = Object.entries(thrown).filter(([, field]) => /^(string|number|boolean)$/.test(typeof field));
  return Object.assign(likeness, Object.fromEntries(fields), { name: thrown.name, stack: thrown.stack });
}

export async function serve<Item, Value>(own: Communicator, work: Mapper<Item, Value>): Promise<void> {
  const ended = new AbortController();
  const answer = (data: Answer<Value>): Promise<void> => own.send(data, { dest: ROOT, tag: ANSWER_TAG });
  const nextTask = async (): Promise<Task<Item> | undefined> =>
    (await own.recv<Task<Item> | undefined>({ source: ROOT, tag: TASK_TAG })).data;

  for (let task = await nextTask(); task;) {
    // While a task runs, the only thing that can come is the end.
    const following = nextTask();
    following.then(
      (next) => next ?? ended.abort(),
      (error: unknown) => ended.abort(error),
    );
    // Messages to oneself need no turn of the event loop, and timers and signals would starve.
    if (own.size === 1) await nextTurn();
    try {
      await answer({ value: await work(task.item, { index: task.index, signal: ended.signal }) });
    } catch (error) {
      await answer({ error }).catch(() => answer({ error: likenessOf(error) }));
    }
    task = await following;
  }
}
