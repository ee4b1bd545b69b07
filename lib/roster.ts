import type { Growth, Roster } from "../proto/generated/rankwire/internal/v1/coordinator";

/** How many ranks the job began with. They are the members of the world's context. */
export function foundingSize({ members, growths }: Roster): number {
  return growths.reduce((size, { newcomers }) => size - newcomers.length, members.length);
}

/** The growth that took a roster's own rank in, if it was not there from the start. */
export function admissionOf(roster: Roster): Growth | undefined {
  const { rank, growths } = roster;
  return rank < foundingSize(roster) ? undefined : growths.find(({ team }) => team.includes(rank));
}

/** The lists are replaced and not changed, as the rosters of one process share them. */
export function appendGrowth(roster: Roster, growth: Growth): void {
  roster.members = [...roster.members, ...growth.newcomers];
  roster.growths = [...roster.growths, growth];
}
