import { parseRedisUrl } from "./url";

const node = (host, port) => ({ host, port });

test.each([
  ["redis://cache", { kind: "server", nodes: [node("cache", 6379)], db: 0, usesTls: false }],
  [" REDIS://[::1]:7000/3/\n", { nodes: [node("::1", 7000)], db: 3 }],
  ["redis://:p%40s,s@cache/", { db: 0, username: undefined, password: "p@s,s" }],
  ["redis://:p@ss@cache", { nodes: [node("cache", 6379)], password: "p@ss" }],
  ["rediss://me:pw@cache:1/15", { db: 15, username: "me", password: "pw", usesTls: true }],
  [
    "redis+sentinel://:pw@a,[::1]:2, c:3/my%20primary",
    {
      kind: "sentinel",
      nodes: [node("a", 26379), node("::1", 2), node("c", 3)],
      primaryName: "my primary",
      db: 0,
      password: "pw",
      sentinelPassword: undefined,
    },
  ],
  [
    "rediss+sentinel://a/7/2?sentinelUsername=me&sentinelPassword=a+b%26",
    { primaryName: "7", db: 2, usesTls: true, sentinelUsername: "me", sentinelPassword: "a+b&" },
  ],
  ["Redis+Cluster://a,b:2/", { kind: "cluster", nodes: [node("a", 6379), node("b", 2)], db: 0 }],
])("%p is read", (text, location) => {
  expect(parseRedisUrl(text)).toMatchObject(location);
});

test("the form that is shown has no user and no password", () => {
  expect(parseRedisUrl("rediss://me:secret@cache:1/2").shown).toBe("rediss://cache:1/2");
  const { shown } = parseRedisUrl("redis+sentinel://:secret@a,b:1/main?sentinelPassword=secret");
  expect(shown).toBe("redis+sentinel://a,b:1/main");
});

test.each([
  "secret@cache:6379",
  "http://:secret@cache",
  "redis://:secret@",
  "redis://:secret@cache/first",
  "redis://cache?password=secret",
  "redis://:secret%@cache",
  "redis://:secret/x@cache",
  "redis://me:12/secret@cache",
  "redis://:secret@a,b",
  "redis://cache?sentinelPassword=secret",
  "redis+sentinel://:secret@a,b",
  "redis+sentinel://me:12/secret@a/main",
  "redis+sentinel://me:12/secret@a",
  "redis+sentinel://a/main?password=secret",
  "redis+cluster://:secret@a,,b",
  "redis+cluster://:secret@a/1",
])("%p is refused without its password", (text) => {
  expect(() => parseRedisUrl(text)).toThrow(/^MPI_ERR_ARG: the Redis URL (?!.*secret)/);
});
