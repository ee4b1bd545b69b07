import { createHash, timingSafeEqual } from "node:crypto";
import { ChannelCredentials, Metadata, ServerCredentials } from "@grpc/grpc-js";

/** What a service asks of its callers, and what a caller shows. `Settings` is one. */
export interface Access {
  readonly token?: string | undefined;
}

export function callMetadata({ token }: Access): Metadata {
  const metadata = new Metadata();
  if (token !== undefined) metadata.set("authorization", `Bearer ${token}`);
  return metadata;
}

/** Compares digests, so that the time taken tells nothing of the token, not even its length. */
export function isAuthorized({ token }: Access, metadata: Metadata): boolean {
  if (token === undefined) return true;
  const shown = /^bearer +(.*)$/i.exec(String(metadata.get("authorization")[0] ?? ""))?.[1] ?? "";
  const digest = (text: string): Buffer => createHash("sha256").update(text).digest();
  return timingSafeEqual(digest(shown), digest(token));
}

export function channelCredentials(): ChannelCredentials {
  return ChannelCredentials.createInsecure();
}

export function serverCredentials(): ServerCredentials {
  return ServerCredentials.createInsecure();
}
