import type { Communicator } from "../api/communicators/communicator";

/**
 * Runs a pattern on a duplicate of `world`. The duplicate is asked for at once, so the pattern takes one place in
 * the order of collectives, at the call, and its messages never meet the program's.
 */
export function privately<T>(
  world: Communicator,
  name: string,
  signal: AbortSignal | undefined,
  pattern: (own: Communicator) => AsyncIterable<T>,
  duplicate = world.dup({ signal }),
): AsyncGenerator<T, void, undefined> {
  async function* run(): AsyncGenerator<T, void, undefined> {
    const own = await duplicate;
    own.name = name;
    const revoke = (): void => own.revoke();
    signal?.addEventListener("abort", revoke);
    try {
      if (signal?.aborted) revoke();
      for await (const value of pattern(own)) {
        signal?.throwIfAborted();
        yield value;
      }
    } catch (error) {
      signal?.throwIfAborted();
      throw error;
    } finally {
      signal?.removeEventListener("abort", revoke);
      own.free();
    }
  }
  return run();
}
