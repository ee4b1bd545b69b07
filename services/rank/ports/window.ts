import type { MpiError } from "../../../lib/errors";
import type { ExchangeRequest, ExchangeResponse } from "../../../lib/rma/messages";

export interface WindowListener {
  /** The response's bytes are the listener's to keep. */
  onResponse(response: ExchangeResponse): void;
  /** Final. */
  onLost(error: MpiError): void;
}

/** A rank's ordered line to one replica of the window service. */
export interface WindowLine {
  /** Keeps the request's bytes. Calls nothing back before it returns. */
  send(request: ExchangeRequest): void;
  /** The listener hears nothing more. */
  close(): void;
}

/** Opens a line to one of the roster's `windowAddresses`. Requests queue in order until it stands. */
export type DialWindow = (address: string, listener: WindowListener) => WindowLine;
