// What a program's process tells the launcher that started it. The link is found through a registered symbol
// and not the environment, so that every copy of the package sees it and no child process inherits it.

export interface Host {
  /** The signals that end a job reach this process's children too. */
  readonly signalsGroup?: boolean;
  /** The program is about to join the job, and will wait for every other rank to do so. */
  joining(): void;
  /** No other rank depends on this one any more. */
  finalized(): void;
  /** The grace period is over, and this rank is about to exit unfinished. An older launcher lacks this. */
  overstayed?(): void;
  /** Takes this rank's account of its failure. The launcher prints only the job's first. */
  report(text: string): void;
}

const HOST = Symbol.for("rankwire.host.v1");

export function installHost(host: Host): void {
  Object.defineProperty(globalThis, HOST, { value: host });
}

export function findHost(): Host | undefined {
  return (globalThis as { [HOST]?: Host })[HOST];
}
