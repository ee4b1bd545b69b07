import type {
  AttendRequest,
  AttendResponse,
} from "../../../proto/generated/rankwire/internal/v1/coordinator";

export type RankRequest = NonNullable<AttendRequest["message"]>;
export type RankEvent = NonNullable<AttendResponse["message"]>;

/** The coordinator's end of one rank's line. */
export interface Attendee {
  send(event: RankEvent): void;
}

/** What the rank's line reports to the coordinator. */
export interface Attendance {
  onRequest(request: RankRequest): void;
  onClosed(): void;
}
