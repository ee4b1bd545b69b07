// Spliced calls on real sockets: against themselves, stock grpc-js, and node:http2 at its most awkward.
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { readFileSync, statSync } from "node:fs";
import { createServer as createHttpServer } from "node:http";
import { connect, constants, createServer } from "node:http2";
import { connect as connectSocket, createServer as createNetServer } from "node:net";
import { dirname } from "node:path";
import { setImmediate as nextTurn } from "node:timers/promises";
import { Client } from "@grpc/grpc-js";
import { eventually } from "../../../test/support/launch";
import { callMetadata, dial } from "../dial";
import { startServer } from "../server";
import { openCall } from "./client";
import { Code } from "./status";
import { encodedMessage, gathering } from "./whole-messages";

const PATH = "/test.Echo/Echo";
const ACCESS = { token: "sesame" };
const LISTEN = "127.0.0.1:0";
const SIZES = [1, 0, 4096, 16_380, 70_000, 3_000_000, 8];
const same = (bytes) => bytes;
const codec = {
  requestSerialize: same,
  requestDeserialize: same,
  responseSerialize: same,
  responseDeserialize: same,
};

const open = [];
afterEach(() => open.splice(0).forEach((close) => close()));

function keep(server) {
  open.push(() => server.close());
  return server;
}

/** `heard` gets each message, and at last the status. */
function splicedEcho(heard = []) {
  const answer = ({ call, accept }) =>
    accept({
      onMessage: gathering((message) => {
        heard.push(message);
        call.send(encodedMessage(message));
      }),
      onEnd: (status) => heard.push(status),
    });
  return { path: PATH, answer };
}

const stockEcho = {
  definition: { echo: { path: PATH, requestStream: true, responseStream: true, ...codec } },
  implementation: { echo: (call) => call.on("data", (message) => call.write(message)) },
};

const stockUnary = {
  definition: { once: { path: "/test.Echo/Once", requestStream: false, responseStream: false, ...codec } },
  implementation: { once: ({ request }, respond) => respond(null, request) },
};

const serveSpliced = async (options, services = [], heard = []) =>
  keep(await startServer(LISTEN, ACCESS, services, { spliced: splicedEcho(heard), ...options }));

function splicedCall(target, access = ACCESS) {
  const replies = [];
  let onReply = () => undefined;
  let call;
  const ended = new Promise((onEnd) => {
    const onMessage = gathering((message) => onReply(replies.push(message)));
    call = openCall({ path: PATH, ...target }, access, { onMessage, onEnd });
  });
  open.push(() => call.end());
  const echo = async (messages) => {
    for (const message of messages) call.send(encodedMessage(message));
    while (replies.length < messages.length) {
      const ending = await Promise.race([ended, new Promise((resolve) => (onReply = () => resolve()))]);
      if (ending) throw new Error(ending.details);
    }
    return replies.splice(0);
  };
  return { call, ended, echo };
}

function stockCall(client, access = ACCESS) {
  const call = client.makeBidiStreamRequest(PATH, same, same, callMetadata(access));
  const replies = call[Symbol.asyncIterator]();
  const ended = new Promise((resolve) => call.on("error", () => undefined).on("status", resolve));
  const echo = async (messages) => {
    const received = [];
    for (const message of messages) call.write(message);
    while (received.length < messages.length) received.push((await replies.next()).value);
    return received;
  };
  return { call, ended, echo };
}

async function expectEchoes({ echo }, sizes = SIZES) {
  const messages = sizes.map((size) => randomBytes(size));
  const replies = await echo(messages);
  expect(replies.map((reply, index) => reply.equals(messages[index]))).toEqual(sizes.map(() => true));
}

async function until(isTrue) {
  while (!isTrue()) await nextTurn();
}

describe("a spliced client", () => {
  test("and a spliced server exchange messages of all sizes over TCP", async () => {
    await expectEchoes(splicedCall(await serveSpliced()));
  });

  test("takes the Unix socket, in a folder of this user's alone, and TCP where it cannot open that", async () => {
    const { address, socketPath } = await serveSpliced({ isLocalToo: true });
    expect(statSync(dirname(socketPath)).mode & 0o777).toBe(0o700);
    await expectEchoes(splicedCall({ address: "127.0.0.1:1", socketPath }));
    await expectEchoes(splicedCall({ address, socketPath: `${socketPath}-elsewhere` }));
  });

  test("is understood by a stock grpc-js server, and hears its refusal", async () => {
    const server = keep(await startServer(LISTEN, ACCESS, [stockEcho]));
    await expectEchoes(splicedCall(server));
    expect(await splicedCall(server, { token: "other" }).ended).toMatchObject({ code: Code.Unauthenticated });
  });

  test("keeps to tiny windows, reads padding, answers pings and goes on after GOAWAY", async () => {
    const paddingStrategy = constants.PADDING_STRATEGY_MAX;
    const server = keep(createServer({ settings: { initialWindowSize: 700 }, paddingStrategy }));
    let pinged;
    server.on("stream", (stream) => {
      stream.on("error", () => undefined).respond({ "content-type": "application/grpc" });
      stream.pipe(stream);
      pinged = new Promise((resolve) => stream.session.ping(resolve));
      stream.session.goaway();
    });
    await once(server.listen(0, "127.0.0.1"), "listening");
    const call = splicedCall({ address: `127.0.0.1:${server.address().port}` });
    await expectEchoes(call, [1, 0, 699, 100_000]);
    expect(await pinged).toBeNull();
    await expectEchoes(call, [5000]);
  });

  test("says what it met in place of gRPC", async () => {
    const http1 = keep(createHttpServer());
    const http2 = keep(createServer((_, response) => response.writeHead(502).end("Bad Gateway")));
    const endingAt = async (server) => {
      await once(server.listen(0, "127.0.0.1"), "listening");
      return (await splicedCall({ address: `127.0.0.1:${server.address().port}` }).ended).details;
    };
    expect(await endingAt(http1)).toMatch(/does not speak gRPC/);
    expect(await endingAt(http2)).toMatch(/HTTP status 502/);
    expect((await splicedCall({ address: "127.0.0.1:1" }).ended).details).toMatch(/ECONNREFUSED/);
  });

  test("waits for a server that starts later, and hears when it stops", async () => {
    const first = await serveSpliced();
    first.close();
    const call = splicedCall({ address: first.address, patienceSeconds: 60 });
    await nextTurn();
    const second = keep(await startServer(first.address, ACCESS, [], { spliced: splicedEcho() }));
    await expectEchoes(call, [3]);
    second.close();
    expect(await call.ended).toMatchObject({ code: Code.Unavailable });
  });

  test("gets a server's queued messages, and then its status", async () => {
    const status = { code: Code.FailedPrecondition, details: "100% naïve\nanswer" };
    const answer = ({ call, accept }) => {
      accept({ onMessage: () => undefined, onEnd: () => undefined });
      call.send(encodedMessage(Buffer.alloc(2_000_000)));
      call.end(status);
    };
    const { address } = keep(await startServer(LISTEN, {}, [], { spliced: { path: PATH, answer } }));
    const sizes = [];
    const onMessage = gathering(({ length }) => sizes.push(length));
    expect(await new Promise((onEnd) => openCall({ address, path: PATH }, {}, { onMessage, onEnd }))).toEqual(
      status,
    );
    expect(sizes).toEqual([2_000_000]);
  });
});

describe("a spliced server", () => {
  test("serves a stock grpc-js client, with several calls on one connection", async () => {
    const client = keep(dial(Client, (await serveSpliced()).address, ACCESS));
    const calls = [stockCall(client), stockCall(client), stockCall(client)];
    await Promise.all(calls.map((call) => expectEchoes(call)));
    calls[0].call.cancel();
    calls[1].call.end();
    await expectEchoes(calls[2]);
  });

  test("ends a call whose client has ended its side", async () => {
    const heard = [];
    const { call, ended } = stockCall(
      keep(dial(Client, (await serveSpliced({}, [], heard)).address, ACCESS)),
    );
    call.end(Buffer.of(1));
    call.resume();
    expect(await ended).toMatchObject({ code: Code.Ok });
    expect(heard).toEqual([Buffer.of(1), { code: Code.Ok, details: "" }]);
  });

  test("shares its port with grpc-js services", async () => {
    const server = await serveSpliced({}, [stockUnary]);
    const client = keep(dial(Client, server.address, ACCESS));
    const reply = await new Promise((resolve) =>
      client.makeUnaryRequest(
        "/test.Echo/Once",
        same,
        same,
        Buffer.alloc(200_000, 7),
        callMetadata(ACCESS),
        (error, bytes) => resolve(error ?? bytes),
      ),
    );
    expect(Buffer.alloc(200_000, 7).equals(reply)).toBe(true);
    await expectEchoes(splicedCall(server));
    await expectEchoes(stockCall(keep(dial(Client, server.address, ACCESS))));
  });

  test("passes on no data that came with a wrong token", async () => {
    const heard = [];
    const { address } = await serveSpliced({}, [], heard);
    const { call, ended } = stockCall(keep(dial(Client, address, {})), { token: "guess" });
    call.write(Buffer.alloc(500_000));
    expect(await ended).toMatchObject({ code: Code.Unauthenticated });
    expect(heard).toEqual([]);
  });

  test("ends a call over a message above the limit, and tells both sides why", async () => {
    const heard = [];
    const { address } = await serveSpliced({}, [], heard);
    const session = connect(`http://${address}`);
    open.push(() => session.destroy());
    const stream = session.request({ ":method": "POST", ":path": PATH, authorization: "Bearer sesame" });
    stream.resume().write(Buffer.of(0, 0xff, 0xff, 0xff, 0xff));
    const [trailers] = await once(stream, "trailers");
    expect(decodeURI(trailers["grpc-message"])).toMatch(/4294967295 bytes, and the limit is/);
    expect(heard).toEqual([{ code: Code.Internal, details: expect.stringMatching(/the limit is/) }]);
  });

  test("passes on nothing more once its listener has ended the call", async () => {
    let heard = 0;
    const answer = ({ call, accept }) =>
      accept({ onMessage: () => void (heard++, call.end()), onEnd: () => undefined });
    const server = keep(await startServer(LISTEN, ACCESS, [], { spliced: { path: PATH, answer } }));
    const { call, ended } = splicedCall(server);
    for (let count = 0; count < 3; count++) call.send(encodedMessage(randomBytes(8)));
    await ended;
    expect(heard).toBe(1);
  });

  test("and its client probe an idle TCP connection", async () => {
    const server = await serveSpliced({});
    await expectEchoes(splicedCall(server), [1]);
    // In Linux's table of sockets, state 01 is an open connection, and timer 02 is the keepalive's.
    const port = server.port.toString(16).toUpperCase().padStart(4, "0");
    const probed = new RegExp(`:${port} (\\S+ )?01 \\S+ 02:`, "g");
    if (process.platform === "linux")
      await eventually(() => readFileSync("/proc/net/tcp", "utf8").match(probed)?.length === 2);
  });

  test.each([[[]], [[stockUnary]]])(
    "hangs up on bytes that are not HTTP/2, and goes on serving",
    async (services) => {
      const server = await serveSpliced({}, services);
      const socket = connectSocket(server.port, "127.0.0.1").on("error", () => undefined);
      socket.resume().write("GET /a/page/with/a/long/name HTTP/1.1\r\nHost: here\r\n\r\n");
      await once(socket, "close");
      await expectEchoes(splicedCall(server), [3]);
    },
  );

  test("reads a large message into the landing's room, and stops when the room is taken back", async () => {
    const room = Buffer.alloc(4_000_000);
    const seen = { direct: 0, written: 0, isForgotten: false };
    const answer = ({ call, accept }) => {
      const landing = {
        room: (mostBytes) => (seen.isForgotten ? undefined : room.subarray(0, mostBytes)),
        filled: (length) => (seen.direct += length),
        write: ({ length }) => (seen.written += length),
      };
      seen.call = call;
      accept({
        onMessage: (_, start, end) => (landing.write({ length: end - start }), landing),
        onEnd: () => undefined,
      });
    };
    const { port } = keep(await startServer(LISTEN, {}, [], { spliced: { path: PATH, answer } }));
    // A relay that passes on the first half of the message, and the rest when told.
    const relay = keep(createNetServer());
    await once(relay.listen(0, "127.0.0.1"), "listening");
    splicedCall({ address: `127.0.0.1:${relay.address().port}` }, {}).call.send(
      encodedMessage(Buffer.alloc(3_000_000, 1)),
    );
    const [near] = await once(relay, "connection");
    const far = connectSocket(port, "127.0.0.1").on("error", () => undefined);
    open.push(() => [near, far].forEach((socket) => socket.destroy()));
    far.pipe(near.on("error", () => undefined));
    near.on("data", (bytes) =>
      far.write(bytes, () => far.bytesWritten > 1_500_000 && !seen.isForgotten && near.pause()),
    );
    await until(() => near.isPaused() && seen.direct + seen.written > far.bytesWritten - 2000);
    expect(seen.direct).toBeGreaterThan(0);

    seen.isForgotten = true;
    seen.call.forgetRoom();
    room.fill(0);
    near.resume();
    await until(() => seen.direct + seen.written === 3_000_000);
    expect(room.includes(1)).toBe(false);
  });
});
