// The root joins the other group as member 0 of one team, on which the binomial algorithm runs. The rest of the root's
// group takes no part.
// Cost: that of the binomial algorithm, on one rank more than the other group has.
// Source: the MPI Forum (2023), section 6.2.2, with the trees of Chan et al. (2007).
import type { InterRuns } from "../../algorithm";
import { NOWHERE } from "../../data/blocks";
import { spreadBlocks } from "../../phases/spread";
import { binomial as binomialGather } from "../gather/binomial";
import { binomial as binomialScatter } from "../scatter/binomial";

export const bcast: InterRuns["bcast"] = (teams, own, place) => spreadBlocks(teams.withRoot(), own, [place]);

export const gather: InterRuns["gather"] = (teams, own) =>
  binomialGather.run(teams.withRoot(), own, 0, NOWHERE);

export const scatter: InterRuns["scatter"] = (teams, blocks, place) =>
  binomialScatter.run(teams.withRoot(), blocks, 0, place);
