import { MpiError } from "../../../../lib/errors";
import { Call, CollectiveState } from "../../collectives/calls/call";
import type { CollectiveOptions } from "../../collectives/calls/options";
import { AlgorithmList } from "../../collectives/selection/preferences";
import { type Collective, COLLECTIVES, isCollective } from "../../collectives/selection/registry";
import type { AlgorithmExplanation } from "../../collectives/selection/selector";
import type { PreparedCollective } from "../../messaging/channel";
import { checkInteger, shown } from "../arguments";
import { COLLECTIVE_OPTIONS } from "./collective-options";
import type { AlgorithmChoices, AlgorithmQuery } from "./collective-types";
import { QUERY_OPTIONS } from "../known-options";
import { Messenger } from "../communicators/base-communicator";

/** How a communicator chooses the algorithms of its collectives. */
export class CollectiveChoices extends Messenger {
  #state: CollectiveState | undefined;

  /** The algorithm of the latest collective. A rank that a bcast or a scatter goes to knows it once the call ends. */
  get lastAlgorithm(): string | undefined {
    return this.#state?.table.last;
  }

  /**
   * Replaces this communicator's choices, which come before the job's and which `dup` passes on, as hints in
   * MPI_Comm_set_info do. It sends nothing: all ranks must make the same call between the same collectives.
   */
  setAlgorithms(choices: AlgorithmChoices): void {
    this.channel.checkUsable();
    const { use, disable, ...unknown } = { ...choices };
    if (Object.keys(unknown).length > 0) {
      throw new MpiError(
        "MPI_ERR_ARG",
        `setAlgorithms takes { use, disable }, such as { use: ["allreduce=ring"] }, not ${shown(choices)}`,
      );
    }
    this.collectives.table.preferences = {
      chosen: new AlgorithmList("setAlgorithms", joined(use, "use")),
      disabled: new AlgorithmList("setAlgorithms", joined(disable, "disable"), true),
    };
  }

  /** The algorithm that such a call would run by, why, and why not each of the others. It sends nothing. */
  explainAlgorithm(collective: Collective, query: AlgorithmQuery = {}): AlgorithmExplanation {
    this.channel.checkUsable();
    if (!isCollective(collective)) {
      throw new MpiError(
        "MPI_ERR_ARG",
        `${shown(collective)} is no collective: use one of ${COLLECTIVES.join(", ")}`,
      );
    }
    QUERY_OPTIONS.check("explainAlgorithm", query, this.channel.endpoint);
    const isFunction = typeof query.op === "function";
    const divisible = !isFunction && query.op !== "minloc" && query.op !== "maxloc";
    const given = collective === "barrier" ? 0 : divisible ? query.bytes : undefined;
    const bytes =
      given === undefined ? given : checkInteger(given, "bytes", 0, Number.MAX_SAFE_INTEGER, "MPI_ERR_ARG");
    const commutative = !isFunction || query.commutative === true;
    return this.collectives.table.explain(collective, { bytes, divisible, commutative });
  }

  /** @internal Made on first use, as many communicators never run a collective. */
  get collectives(): CollectiveState {
    return (this.#state ??= new CollectiveState(this.channel));
  }

  /** @internal Gives a function that hands the present choices to a duplicate. */
  bequeathChoices(): <Heir extends CollectiveChoices>(heir: Heir) => Heir {
    const preferences = this.#state?.table.preferences;
    return (heir) => {
      if (preferences) heir.collectives.table.preferences = preferences;
      return heir;
    };
  }

  /** @internal */
  releaseCollectives(): void {
    this.#state?.release();
  }

  /** @internal Every collective starts here. `call` is the program's name for it. */
  startCollective<C extends Collective, Exchanged, Result>(
    kind: C,
    options: CollectiveOptions | undefined,
    prepare: (call: Call<C>) => PreparedCollective<Exchanged, Result>,
    call: keyof typeof COLLECTIVE_OPTIONS = kind,
  ): Promise<Result> {
    return this.channel.collective<Exchanged, Result>(kind, options?.signal, (operation) => {
      if (options !== undefined) COLLECTIVE_OPTIONS[call].check(options, this.channel.endpoint);
      return prepare(new Call(this.collectives, kind, operation, options));
    });
  }
}

function joined(entries: unknown, name: string): string {
  if (entries === undefined) return "";
  if (Array.isArray(entries) && entries.every((entry) => typeof entry === "string")) return entries.join(",");
  throw new MpiError(
    "MPI_ERR_ARG",
    `\`${name}\` must be a list such as ["allreduce=ring"], not ${shown(entries)}`,
  );
}
