// A receiver's side of flow control. Half of its budget is split evenly, so that every peer can start sending
// unasked. The other half is a pool, which it lends to the peers that run short. No loan may exceed what is left in
// the pool (Choudhury and Hahne's dynamic threshold, 1998), so a flood from some peers leaves room for the next.
import { FrameKind } from "../ports/frames";
import { creditFrame, type Wire } from "./wire";

/** The credit that each rank starts with at each other. */
function evenShare(budgetBytes: number, ranks: number): number {
  return Math.floor(budgetBytes / 2 / ranks);
}

/** One peer's credit, as its receiver sees it. */
export class Account {
  readonly peer: number;
  loanBytes = 0;
  /** Free again, and not yet given back to the peer. */
  owedBytes = 0;
  /** In use by messages that are not matched yet. */
  #heldBytes = 0;
  readonly #budget: Budget;

  constructor(budget: Budget, peer: number) {
    this.#budget = budget;
    this.peer = peer;
  }

  hold(bytes: number): void {
    this.#heldBytes += bytes;
  }

  release(bytes: number): void {
    this.#heldBytes -= bytes;
    this.owedBytes += bytes;
    // In quarters of what is not held: rare while there is plenty, prompt when there is little.
    const isDue = 4 * this.owedBytes >= this.#budget.shareWith(this.peer) + this.loanBytes - this.#heldBytes;
    if (isDue && this.owedBytes > 0) this.#budget.settle(this);
  }
}

/** One rank's receive budget. */
export class Budget {
  readonly shareBytes: number;
  readonly #budgetBytes: number;
  readonly #ranks: number;
  #poolBytes: number;
  readonly #wire: Pick<Wire, "transmit">;
  /** Those with a loan that has not been reclaimed. */
  readonly #borrowers = new Set<Account>();
  /** Those that the pool had too little for, with what they need, oldest first. */
  readonly #waiting = new Map<Account, number>();

  constructor(wire: Pick<Wire, "transmit">, budgetBytes: number, ranks: number) {
    this.#wire = wire;
    this.shareBytes = evenShare(budgetBytes, ranks);
    this.#poolBytes = budgetBytes - ranks * this.shareBytes;
    this.#budgetBytes = budgetBytes;
    this.#ranks = ranks;
  }

  /** Both ends must reckon alike, so a pair with a newcomer gets the share of a job that ends with the later one. */
  shareWith(peer: number): number {
    return peer < this.#ranks ? this.shareBytes : evenShare(this.#budgetBytes, peer + 1);
  }

  /** The peer needs so much more credit for its next message. */
  onRequest(account: Account, neededBytes: number): void {
    if (this.#lend(account, neededBytes)) return;
    this.#waiting.set(account, neededBytes);
    for (const borrower of this.#borrowers) {
      if (this.#waiting.has(borrower)) continue;
      this.#borrowers.delete(borrower);
      this.#wire.transmit(borrower.peer, creditFrame(FrameKind.Reclaim, borrower.loanBytes));
    }
  }

  onRepayment(account: Account, bytes: number): void {
    this.#takeBack(account, Math.min(bytes, account.loanBytes));
  }

  /** Gives back the credit that is free again, except what the peer has borrowed beyond the threshold. */
  settle(account: Account): void {
    const excessBytes = Math.min(account.owedBytes, Math.ceil((account.loanBytes - this.#poolBytes) / 2));
    account.owedBytes -= Math.max(excessBytes, 0);
    if (account.owedBytes > 0) this.#pay(account);
    if (excessBytes > 0) this.#takeBack(account, excessBytes);
  }

  /** Doubles the peer's credit, as far as the threshold allows. It lends nothing unless that meets the need. */
  #lend(account: Account, neededBytes: number): boolean {
    const wishedBytes = Math.max(neededBytes, this.shareWith(account.peer) + account.loanBytes);
    const bytes = Math.max(Math.min(wishedBytes, Math.floor((this.#poolBytes - account.loanBytes) / 2)), 0);
    if (account.owedBytes + bytes < neededBytes) return false;
    this.#poolBytes -= bytes;
    account.loanBytes += bytes;
    account.owedBytes += bytes;
    this.#pay(account);
    return true;
  }

  #pay(account: Account): void {
    this.#waiting.delete(account);
    if (account.loanBytes > 0) this.#borrowers.add(account);
    this.#wire.transmit(account.peer, creditFrame(FrameKind.Credit, account.owedBytes));
    account.owedBytes = 0;
  }

  #takeBack(account: Account, bytes: number): void {
    this.#poolBytes += bytes;
    if ((account.loanBytes -= bytes) === 0) this.#borrowers.delete(account);
    for (const [waiting, neededBytes] of this.#waiting) if (!this.#lend(waiting, neededBytes)) return;
  }
}
