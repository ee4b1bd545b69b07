// Asks gRPC health over TLS, on the port in the first argument. Bare HTTP/2 starts faster than a gRPC library.
const { readFileSync } = require("node:fs");
const { env, argv } = process;
const session = require("node:http2").connect("https://127.0.0.1:" + argv[1], {
  ca: readFileSync(env.RANKWIRE_TLS_CA),
  cert: readFileSync(env.RANKWIRE_TLS_CERT),
  key: readFileSync(env.RANKWIRE_TLS_KEY),
  // Health is no secret, and a renewed Secret may name an authority that the running server does not have yet.
  rejectUnauthorized: false,
});
const SERVING = "00000000020801";
process.exitCode = 1;
session
  .request({ ":method": "POST", ":path": "/grpc.health.v1.Health/Check", "content-type": "application/grpc" })
  .on("data", (answer) => process.exit(answer.toString("hex") === SERVING ? 0 : 1))
  .on("close", () => session.close())
  .end(Buffer.alloc(5));
