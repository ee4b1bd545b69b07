// `rankwire/client`: rankwire.v1.RankService, with promises for calls, and typed arrays or plain values for data.
export { MpiError, type MpiErrorCode } from "../../lib/errors";
export type { CallOptions } from "./caller";
export type { CollectiveOptions, RemoteCommunicator } from "./communicator";
export { connect, type ConnectOptions, type RankClient } from "./rank-client";
export type { RemoteWindow } from "./window";
