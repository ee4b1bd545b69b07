import type { PreparedCollective } from "../../messaging/channel";
import { Team } from "../team";
import { type Call, moving } from "./call";

const EMPTY = moving(0);

export function prepareBarrier(call: Call<"barrier">): PreparedCollective<void> {
  const algorithm = call.choose(EMPTY);
  return { signature: call.signature(algorithm), run: (link) => algorithm.run(new Team(link)) };
}
