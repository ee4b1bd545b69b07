import { toPayload } from "../../datatypes/payloads";
import { isView } from "../../datatypes/view";
import { allocatePayload, type Payload, storageOf } from "../../../../lib/payload";
import type { PreparedCollective } from "../../messaging/channel";
import { Span } from "../data/cargo";
import { Team } from "../team";
import { type Call, moving } from "./call";
import { deliver, placeIn } from "./delivery";
import type { IntoOptions, Rooted } from "./options";

/** Only the root knows the size, so it chooses, and its first message tells the others. */
export function prepareBcast(
  call: Call<"bcast">,
  data: unknown,
  options: (IntoOptions & Rooted) | undefined,
): PreparedCollective<Payload, unknown> {
  const root = call.rootIn(options);
  const into = options?.into;
  if (call.rank === root) {
    // As in MPI, the root may name its data as the buffer that the others receive into.
    const source = data === undefined && into !== undefined ? into : data;
    const payload = toPayload(source);
    const algorithm = call.choose(moving(payload.data.byteLength));
    return {
      signature: call.signature(algorithm, payload.type, payload.data.length),
      run: (link) => algorithm.run(new Team(link), new Span(payload), root).then(() => payload),
      finish: () => (isView(into) && into === source ? into.array : deliver(payload, into)),
    };
  }
  return {
    signature: call.followerSignature(),
    async run(link) {
      const { type, count } = await link.learnSignature();
      const byteLength = count * storageOf(type).bytes;
      const payload = { type, data: placeIn(into, type, byteLength) ?? allocatePayload(type, byteLength) };
      await call.follow(link, byteLength).run(new Team(link), new Span(payload), root);
      return payload;
    },
    finish: (payload) => deliver(payload, into),
  };
}
