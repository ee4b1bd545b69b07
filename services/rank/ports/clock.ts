/** An amount of computing. If both are given, they add up. */
export interface Work {
  /** Takes as long as the simulated platform's speed says. */
  readonly flops?: number | undefined;
  /** Takes this long on any platform. */
  readonly seconds?: number | undefined;
}

export type PollKind = "test" | "iprobe";

/** Real time in a job, virtual time in a simulation. */
export interface Clock {
  /** Seconds since a fixed moment. */
  now(): number;
  /** Lets other work advance after the n-th miss in a row of a test or a probe. Longer for greater n. */
  backOff(misses: number, kind: PollKind): Promise<void>;
  /** Lets the time of declared work pass. Real work has taken its time already. */
  compute?(work: Work): Promise<void>;
  /** Gives the function that cancels the timer. A simulation has none, as its messages never wait for one. */
  after?(seconds: number, expire: () => void): () => void;
  /** Told whether the rank has calls unfinished, each time that a call starts or the last one ends. */
  setWaiting(waiting: boolean): void;
}
