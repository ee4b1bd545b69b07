import { MpiError } from "../../../../lib/errors";

interface RedisNode {
  readonly host: string;
  readonly port: number;
}

export interface RedisLocation {
  /** The URL without its users and passwords: the only form that may be shown. */
  readonly shown: string;
  readonly kind: UrlKind;
  /** The server, the Sentinels, or some nodes of the Cluster. */
  readonly nodes: readonly RedisNode[];
  readonly usesTls: boolean;
  readonly db: number;
  readonly username: string | undefined;
  readonly password: string | undefined;
  /** What the Sentinels call the primary. */
  readonly primaryName: string | undefined;
  readonly sentinelUsername: string | undefined;
  readonly sentinelPassword: string | undefined;
}

type UrlKind = keyof typeof FORMS;

const FORMS = {
  server: {
    usage: "redis://[[user]:password@]host[:port][/database]",
    port: 6379,
    path: /^\/?(?<db>\d{0,9})\/?$/,
    badPath: "has a path that is not a database number",
    parameters: [] as string[],
  },
  sentinel: {
    usage:
      "redis+sentinel://[[user]:password@]host[:port][,…]/name[/database][?sentinelUsername=…&sentinelPassword=…]",
    port: 26379,
    path: /^\/(?<name>[^/@]+)\/?(?<db>\d{0,9})\/?$/,
    badPath: "has a path that is not the primary's name, with or without a database number",
    parameters: ["sentinelUsername", "sentinelPassword"],
  },
  cluster: {
    usage: "redis+cluster://[[user]:password@]host[:port][,…]",
    port: 6379,
    path: /^\/?0?\/?$/,
    badPath: "has a path, but a Cluster has no databases",
    parameters: [] as string[],
  },
};

/** `URL` takes one host, so the list of hosts is cut out first. */
const OUTLINE =
  /^(?<scheme>redis(?<tls>s?)(?:\+(?<kind>sentinel|cluster))?):\/\/(?<user>[^/?#]*@)?(?<hosts>[^/?#]*)(?<rest>.*)$/i;

/** No error repeats `text`, which may hold a password. */
export function parseRedisUrl(text: string): RedisLocation {
  const {
    scheme = "",
    tls,
    user = "",
    hosts = "",
    rest = "",
    ...outline
  } = OUTLINE.exec(text.trim())?.groups ?? {};
  const kind = (outline.kind?.toLowerCase() ?? "server") as UrlKind;
  const form = FORMS[kind];
  const refusal = (problem: string): MpiError =>
    new MpiError(
      "MPI_ERR_ARG",
      `the Redis URL ${problem}: write ${form.usage}, with rediss for TLS, and %-escapes for special characters ` +
        `in a password${kind === "server" ? ". Sentinel takes redis+sentinel://, and Cluster redis+cluster://" : ""}`,
    );
  const unescaped = (part: string | undefined): string | undefined => {
    try {
      return part ? decodeURIComponent(part) : undefined;
    } catch {
      throw refusal("has a % that begins no escape");
    }
  };

  const urls = hosts.split(",").map((host) => {
    const one = `${scheme}://${user}${host.trim()}${rest}`;
    if (!URL.canParse(one) || new URL(one).hostname === "") throw refusal("cannot be read");
    return new URL(one);
  });
  const url = urls[0]!;
  if (kind === "server" && urls.length > 1) throw refusal("has several hosts");
  const path = form.path.exec(url.pathname);
  if (path === null) throw refusal(form.badPath);
  if (url.hash !== "" || [...url.searchParams.keys()].some((name) => !form.parameters.includes(name)))
    throw refusal("has a # or an unknown parameter after a ?");
  // A + in a password is no space.
  const parameters = new URLSearchParams(url.search.replaceAll("+", "%2B"));
  return {
    shown: `${url.protocol}//${urls.map(({ host }) => host).join(",")}${url.pathname}`,
    kind,
    nodes: urls.map(({ hostname, port }) => ({
      host: hostname.replace(/^\[(.*)\]$/, "$1"),
      port: port === "" ? form.port : Number(port),
    })),
    usesTls: tls !== "",
    db: Number(path.groups?.db ?? 0),
    username: unescaped(url.username),
    password: unescaped(url.password),
    primaryName: unescaped(path.groups?.name),
    sentinelUsername: parameters.get("sentinelUsername") ?? undefined,
    sentinelPassword: parameters.get("sentinelPassword") ?? undefined,
  };
}
