import { formatRanks } from "../../../lib/rank-list";
import type { Join, Member } from "../../../proto/generated/rankwire/internal/v1/coordinator";
import type { Attendee } from "./attendee";

export interface Applicant {
  readonly attendee: Attendee;
  readonly join: Join;
  readonly member: Member;
}

/** The ranks that have joined a job which is not complete yet. */
export class Lobby {
  readonly size: number;
  readonly #named = new Map<number, Applicant>();
  readonly #unnamed = new Set<Applicant>();

  constructor(size: number) {
    this.size = size;
  }

  get count(): number {
    return this.#named.size + this.#unnamed.size;
  }

  /** Why this candidate cannot be admitted. */
  objection({ join: { job, size, rank, faultTolerant } }: Applicant): string | undefined {
    if (size !== this.size)
      return `job "${job}" is forming with ${this.size} ranks, but this rank expects ${size}`;
    const [first] = this.#unnamed.size > 0 ? this.#unnamed : this.#named.values();
    if (first && first.join.faultTolerant !== faultTolerant)
      return `the ranks of job "${job}" differ in RANKWIRE_FAULT_TOLERANT: set it on all or on none`;
    if (rank === undefined) return undefined;
    if (rank >= size) return `there is no rank ${rank} in a job of ${size}`;
    const holder = this.#named.get(rank);
    return holder && `rank ${rank} of job "${job}" has joined already, from ${holder.member.host}`;
  }

  admit(candidate: Applicant): void {
    if (candidate.join.rank === undefined) this.#unnamed.add(candidate);
    else this.#named.set(candidate.join.rank, candidate);
  }

  leave(candidate: Applicant): void {
    if (candidate.join.rank === undefined) this.#unnamed.delete(candidate);
    else this.#named.delete(candidate.join.rank);
  }

  present(): Applicant[] {
    return [...this.#named.values(), ...this.#unnamed];
  }

  /** In rank order, once the lobby is full. Of the ranks that were left to us, a node gets consecutive ones. */
  inRankOrder(): Applicant[] {
    const place = ({ member }: Applicant): string => `${member.node}\0${member.process}`;
    const unnamed = [...this.#unnamed].sort((a, b) => place(b).localeCompare(place(a)));
    return Array.from({ length: this.size }, (_, rank) => this.#named.get(rank) ?? unnamed.pop()!);
  }

  describeMissing(): string {
    const counted = `${this.count} of ${this.size} ranks joined`;
    if (this.#unnamed.size > 0)
      return `${counted}, from ${[...new Set(this.present().map(({ member }) => member.host))].join(", ")}`;
    const missing = Array.from({ length: this.size }, (_, rank) => rank).filter(
      (rank) => !this.#named.has(rank),
    );
    return `${counted}; missing: ${formatRanks(missing)}`;
  }
}
