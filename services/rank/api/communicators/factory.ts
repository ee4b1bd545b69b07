import { SELF_CONTEXT } from "../../../../lib/protocol";
import type { Channel } from "../../messaging/channel";
import type { Adjacency } from "../../topology/adjacency";
import type { Grid } from "../../topology/grid";
import type { Runtime } from "../runtime";
import { CartesianCommunicator } from "./cartesian-communicator";
import { Communicator } from "./communicator";
import { GraphCommunicator } from "./graph-communicator";
import { Intercommunicator } from "./intercommunicator";
import { CommunicatorState } from "./state";

/** Makes one rank's communicators. Each kind makes others through here, so that none imports its subclasses. */
export class CommunicatorFactory {
  readonly #runtime: Runtime;
  #self: Communicator | undefined;

  constructor(runtime: Runtime) {
    this.#runtime = runtime;
  }

  get self(): Communicator {
    const { endpoint } = this.#runtime;
    return (this.#self ??= this.plain(endpoint.openChannel(SELF_CONTEXT, "self", [endpoint.rank], 0)));
  }

  readonly plain = (channel: Channel): Communicator =>
    new Communicator(new CommunicatorState(this.#runtime, channel), this);

  readonly cartesian = (channel: Channel, grid: Grid): CartesianCommunicator =>
    new CartesianCommunicator(new CommunicatorState(this.#runtime, channel), this, grid);

  readonly graph = (channel: Channel, adjacency: Adjacency): GraphCommunicator =>
    new GraphCommunicator(new CommunicatorState(this.#runtime, channel), this, adjacency);

  /** The channel holds one group of `firstSize` ranks, and then the other. */
  readonly inter = (channel: Channel, firstSize: number): Intercommunicator => {
    const first = { start: 0, size: firstSize };
    const second = { start: firstSize, size: channel.size - firstSize };
    const [own, peers] = channel.rank < firstSize ? [first, second] : [second, first];
    return new Intercommunicator(new CommunicatorState(this.#runtime, channel, own, peers), this);
  };
}
