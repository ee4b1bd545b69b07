import { isIP } from "node:net";
import type { RedisOptions } from "ioredis";
import { MpiError } from "../../../../lib/errors";

export interface RedisLocation {
  /** The URL without its user and password: the only form that may be shown. */
  readonly shown: string;
  readonly options: Pick<RedisOptions, "host" | "port" | "db" | "username" | "password" | "tls">;
}

/** No error repeats `text`, which may hold a password. */
export function parseRedisUrl(text: string): RedisLocation {
  const refusal = (problem: string): MpiError =>
    new MpiError(
      "MPI_ERR_ARG",
      `the Redis URL ${problem}: write redis://[[user]:password@]host[:port][/database], or rediss:// for TLS, ` +
        "with %-escapes for special characters in the password",
    );
  const url = URL.canParse(text.trim()) ? new URL(text.trim()) : undefined;
  if (url === undefined || !["redis:", "rediss:"].includes(url.protocol) || url.hostname === "")
    throw refusal("cannot be read");
  const database = /^\/?(\d{0,9})\/?$/.exec(url.pathname);
  if (database === null) throw refusal("has a path that is not a database number");
  if (url.search !== "" || url.hash !== "") throw refusal("has a ? or a #");
  const unescaped = (part: string): string | undefined => {
    try {
      return part === "" ? undefined : decodeURIComponent(part);
    } catch {
      throw refusal("has a % that begins no escape");
    }
  };
  const host = url.hostname.replace(/^\[(.*)\]$/, "$1");
  return {
    shown: `${url.protocol}//${url.host}${url.pathname}`,
    options: {
      host,
      port: url.port === "" ? 6379 : Number(url.port),
      db: Number(database[1]),
      username: unescaped(url.username),
      password: unescaped(url.password),
      tls: url.protocol === "redis:" ? undefined : isIP(host) === 0 ? { servername: host } : {},
    },
  };
}
