import { parseRedisUrl } from "./url";

test.each([
  ["redis://cache", { host: "cache", port: 6379, db: 0 }],
  [" REDIS://[::1]:7000/3/\n", { host: "::1", port: 7000, db: 3 }],
  ["redis://:p%40ss@cache/", { host: "cache", port: 6379, db: 0, password: "p@ss" }],
  [
    "rediss://me:pw@cache:1/15",
    { host: "cache", port: 1, db: 15, username: "me", password: "pw", tls: { servername: "cache" } },
  ],
])("%p is read", (text, options) => {
  expect(parseRedisUrl(text).options).toEqual(options);
});

test("the form that is shown has no user and no password", () => {
  expect(parseRedisUrl("rediss://me:secret@cache:1/2").shown).toBe("rediss://cache:1/2");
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
])("%p is refused without its password", (text) => {
  expect(() => parseRedisUrl(text)).toThrow(/^MPI_ERR_ARG: the Redis URL (?!.*secret)/);
});
