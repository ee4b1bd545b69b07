import { createHash, timingSafeEqual } from "node:crypto";
import { isLoopback } from "../address";
import { MpiError } from "../errors";
import type { Settings } from "../settings";

/** What a service asks of its callers, and what a caller shows. */
export type Access = Partial<
  Pick<
    Settings,
    "token" | "tlsCert" | "tlsKey" | "tlsCa" | "tlsServerName" | "mutualTls" | "allowUnauthenticated"
  >
>;

/** A token travels in a header. One from a file or a Secret often ends in a newline, which is no part of it. */
export function checkedToken(token: string): string {
  const trimmed = token.trim();
  if (/^[\x21-\x7e]+$/.test(trimmed)) return trimmed;
  throw new MpiError("MPI_ERR_ARG", "the token must be printable ASCII, with no spaces, and not empty");
}

/** The header that shows the token. */
export function authorization({ token }: Access): string | undefined {
  return token === undefined ? undefined : `Bearer ${checkedToken(token)}`;
}

export const TOKEN_REFUSAL = 'the token is missing or wrong: send the header "authorization: Bearer TOKEN"';

/** Compares digests, so that the time taken tells nothing of the token, not even its length. */
export function isAuthorized({ token }: Access, header = ""): boolean {
  if (token === undefined) return true;
  const shown = /^bearer +(.*)$/i.exec(header)?.[1] ?? "";
  const digest = (text: string): Buffer => createHash("sha256").update(text).digest();
  return timingSafeEqual(digest(shown), digest(token.trim()));
}

/** Whether a service may listen beyond loopback. */
export function mayListenWidely({ token, mutualTls, allowUnauthenticated }: Access): boolean {
  return token !== undefined || mutualTls === true || allowUnauthenticated === true;
}

/** Refuses to offer a service to the network with nothing to keep strangers out. */
export function checkExposure(host: string, access: Access): void {
  if (isLoopback(host) || mayListenWidely(access)) return;
  throw new MpiError(
    "MPI_ERR_ACCESS",
    `listening on ${host} needs a token (RANKWIRE_TOKEN) or mutual TLS (RANKWIRE_MUTUAL_TLS). ` +
      "To let anyone in, pass --allow-unauthenticated or set RANKWIRE_ALLOW_UNAUTHENTICATED=1",
  );
}
