/** Thrown where a simulated rank would have ended its process. After finalize, code 0 is no failure. */
export class RankExit extends Error {
  readonly exitCode: number;

  constructor(exitCode: number) {
    super(`the program called process.exit(${exitCode})`);
    this.exitCode = exitCode;
  }
}
