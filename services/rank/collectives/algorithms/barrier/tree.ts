// Arrivals go up a k-ary tree, and the release comes down it. Twice the rounds of dissemination, but 2p messages
// instead of p log p, which wins when ranks share cores.
// Cost: 2 log_k p α.
// Source: Mellor-Crummey and Scott (1991).
import type { Algorithm } from "../../algorithm";
import { NOTHING } from "../../data/cargo";
import { flowDown } from "../../phases/tree-flow";
import { karyTree } from "../../shapes/trees";

export const tree: Algorithm<"barrier"> = {
  name: "tree",
  summary: "arrivals go up a k-ary tree, and the release comes down",
  async run(team) {
    const node = karyTree(team, 0, team.settings.treeRadix);
    for (const { rank } of node.children) await team.recv(rank, NOTHING);
    if (node.parent !== undefined) await team.send(node.parent, NOTHING.payload);
    await flowDown(team, node, NOTHING);
  },
};
