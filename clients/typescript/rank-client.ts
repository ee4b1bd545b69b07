import { MpiError } from "../../lib/errors";
import { OptionNames } from "../../lib/option-names";
import { readSettings } from "../../lib/settings";
import { Caller } from "./caller";
import { RemoteCommunicator } from "./communicator";
import { ClientSession } from "./session";

/** Each defaults to its variable, such as RANKWIRE_ADDRESS or RANKWIRE_TLS_CA, which `--exec` sets. */
export interface ConnectOptions {
  /** The rank's host:port. */
  address?: string | undefined;
  token?: string | undefined;
  tlsCa?: string | undefined;
  tlsCert?: string | undefined;
  tlsKey?: string | undefined;
  tlsServerName?: string | undefined;
  /** Stops the wait for a rank that does not listen yet, which otherwise lasts 120 s. */
  signal?: AbortSignal | undefined;
}

const OPTIONS = new OptionNames([
  "address",
  "token",
  "tlsCa",
  "tlsCert",
  "tlsKey",
  "tlsServerName",
  "signal",
]);

/** The world of a served rank, in one generation. It keeps the process alive only while a call is unfinished. */
export class RankClient extends RemoteCommunicator {
  /** MPI_Finalize: waits for every rank to call it, and closes this client. */
  async finalize(): Promise<void> {
    await this.caller.call("finalize", undefined, [], () => ({})).finally(() => this.close());
  }

  /** MPI_Abort: fails the whole job. */
  async abort(exitCode = 1): Promise<void> {
    const fields = { exitCode, error: "", stack: "" };
    await this.caller.call("abort", undefined, [], () => fields).finally(() => this.close());
  }

  /** Leaves the rank in its job, for another client. Unfinished calls reject. */
  close(): void {
    this.caller.session.close();
  }

  /** `await using` closes it. */
  [Symbol.asyncDispose](): Promise<void> {
    this.close();
    return Promise.resolve();
  }
}

/** Connects to a rank that serves clients. */
export async function connect(options: ConnectOptions = {}): Promise<RankClient> {
  OPTIONS.check("connect", options);
  const { address = process.env.RANKWIRE_ADDRESS, signal, ...access } = options;
  if (!address)
    throw new MpiError(
      "MPI_ERR_ARG",
      "connect needs the rank's host:port: give `address`, or set RANKWIRE_ADDRESS",
    );
  signal?.throwIfAborted();
  const session = new ClientSession(address, readSettings(process.env, access));
  const caller = new Caller(session, "");
  const giveUp = (): void => session.close();
  signal?.addEventListener("abort", giveUp);
  try {
    return new RankClient(caller, (await caller.call("info", undefined, [], () => ({}))).response);
  } catch (thrown) {
    session.close();
    throw signal?.aborted ? signal.reason : thrown;
  } finally {
    signal?.removeEventListener("abort", giveUp);
  }
}
