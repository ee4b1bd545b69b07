/** Gives a function for each thing to wait for. `done` runs once `seal` and all of those have been called. */
export class Countdown {
  #remaining = 1;
  readonly #done: () => void;

  constructor(done: () => void) {
    this.#done = done;
  }

  add(): () => void {
    this.#remaining++;
    return () => this.seal();
  }

  seal(): void {
    if (--this.#remaining === 0) this.#done();
  }
}
