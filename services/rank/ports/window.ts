import type { MpiError } from "../../../lib/errors";
import type { ExchangeRequest, ExchangeResponse } from "../../../lib/rma/messages";

export interface WindowListener {
  /** The response's bytes are lent until this returns. */
  onResponse(response: ExchangeResponse): void;
  /** Final. */
  onLost(error: MpiError): void;
}

/** A rank's ordered line to one shard of the window service. */
export interface WindowLine {
  /**
   * Borrows the request's bytes until they are sent, and calls nothing back before it returns. After `onSent` the
   * request travels on even if this rank never yields again. A line that is lost may never call it.
   */
  send(request: ExchangeRequest, onSent?: () => void): void;
  /** The listener hears nothing more. */
  close(): void;
}

/** Opens a line to one of the roster's `windowAddresses`. Requests queue in order until it stands. */
export type DialWindow = (address: string, listener: WindowListener) => WindowLine;
