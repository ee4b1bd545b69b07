import type { MpiError } from "../../../lib/errors";
import type {
  AttendRequest,
  AttendResponse,
} from "../../../proto/generated/rankwire/internal/v1/coordinator";

export type { Member, Roster } from "../../../proto/generated/rankwire/internal/v1/coordinator";

export type ControlRequest = NonNullable<AttendRequest["message"]>;
export type ControlEvent = NonNullable<AttendResponse["message"]>;

export interface ControlListener {
  onEvent(event: ControlEvent): void;
  /** Final. */
  onLost(error: MpiError): void;
}

/** A rank's ordered line to the coordinator. */
export interface ControlLine {
  /** Called once, before the first `send`. */
  listen(listener: ControlListener): void;
  send(request: ControlRequest): void;
  close(): void;
}
