// Runs the files in transcripts/ on real ranks, over a network that carries one frame at a time, oldest first.
//
//   start ranks=N [SETTING=VALUE ...]
//   RANK send|ssend|bsend NAME to=RANK tag=N bytes=N     NAME is a letter, which also fills the message.
//   RANK recv|probe NAME [tag=N] [into=BYTES]            From any source, and without `tag` of any tag.
//   RANK abort NAME                                      Aborts that call's signal.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { readSettings } from "../../../lib/settings";
import { FrameKind } from "../ports/frames";
import { Session } from "../session";

const FOLDER = join(__dirname, "transcripts");

const settle = () => new Promise((resolve) => setImmediate(resolve));

function describeFrame({ kind, id, tag, byteLength, bytes }) {
  const isEnvelope = [FrameKind.Eager, FrameKind.Rts, FrameKind.Proposal].includes(kind);
  const size = bytes?.length ?? byteLength;
  const words = [FrameKind[kind]];
  if (id > 0) words.push(`id=${id}`);
  if (isEnvelope || kind === FrameKind.Want) words.push(`tag=${tag}`);
  if (isEnvelope || size > 0) words.push(`bytes=${size}`);
  return words.join(" ");
}

class Stage {
  #events = [];
  #underWay = [];
  #sessions = [];
  #receivers = [];
  #calls = new Map();

  /** Gives all that happens until the ranks are quiet. */
  async run(command) {
    const words = command.split(" ");
    const pairs = words.filter((word) => word.includes("=")).map((word) => word.split("="));
    const options = Object.fromEntries(pairs.map(([name, value]) => [name, Number(value)]));
    const [rank, verb, name] = words;
    if (rank === "start") this.#start(options);
    else if (verb === "abort") this.#calls.get(name).controller.abort();
    else this.#call(rank, verb, name, options);
    for (await settle(); this.#underWay.length > 0; await settle()) await this.#underWay.shift()();
    return this.#events.splice(0);
  }

  #start({ ranks, ...settings }) {
    const members = Array.from({ length: ranks }, (_, rank) => ({ process: `process-${rank}` }));
    this.#sessions = members.map(
      (_, rank) =>
        new Session({
          roster: { rank, members, growths: [] },
          settings: readSettings({}, settings),
          transport: {
            listen: (receiver) => (this.#receivers[rank] = receiver),
            send: (to, frame, departure) =>
              this.#underWay.push(() => this.#carry(rank, to, frame, departure)),
          },
          control: { send: (request) => this.#underWay.push(() => this.#coordinate(rank, request)) },
          // Time stands still, so no timer fires.
          clock: { now: () => 0, setWaiting: () => undefined, after: () => () => undefined },
          warn: (message) => this.#events.push(`${rank} warns: ${message}`),
        }),
    );
  }

  async #carry(from, to, frame, departure) {
    this.#events.push(`${from} -> ${to}  ${describeFrame(frame)}`);
    const copy = frame.clone();
    copy.bytes &&= new Uint8Array(copy.bytes);
    departure?.departed();
    await settle();
    this.#receivers[to].onFrame(from, copy);
  }

  #coordinate(from, { $case, value }) {
    this.#events.push(`${from} -> coordinator  ${$case}`);
    if ($case === "revoke")
      for (const session of this.#sessions) session.onEvent({ $case: "revoked", value });
  }

  #call(rank, verb, name, { to, tag, bytes, into }) {
    const { world } = this.#sessions[rank];
    const controller = new AbortController();
    const { signal } = controller;
    const data = new Uint8Array(bytes ?? 0).fill(name.charCodeAt(0));
    this.#calls.set(name, { controller, data });
    const outcome = async () => {
      if (verb === "recv")
        return `got ${this.#nameOf((await world.recv({ tag, signal, into: into && new Uint8Array(into) })).data)}`;
      if (verb === "probe") {
        const status = await world.probe({ tag, signal });
        return `saw tag=${status.tag} bytes=${status.count}`;
      }
      await world[verb](data, { dest: to, tag, signal });
      return "is done";
    };
    void outcome()
      .catch((error) => (error === signal.reason ? "is aborted" : `failed with ${error.code ?? error}`))
      .then((text) => this.#events.push(`${rank}: ${name} ${text}`));
  }

  #nameOf(received) {
    if (received.length === 0) return "an empty message";
    const sent = [...this.#calls].find(([, { data }]) => Buffer.compare(data, received) === 0);
    return sent?.[0] ?? "data that nobody sent";
  }
}

const read = (file) => readFileSync(join(FOLDER, file), "utf8");

test.each(readdirSync(FOLDER))("%s", async (file) => {
  const expected = read(file).match(/^[> ].*/gm);
  const stage = new Stage();
  const actual = [];
  for (const command of expected.filter((line) => line.startsWith(">")))
    actual.push(command, ...(await stage.run(command.slice(2))).map((event) => `    ${event}`));
  expect(actual.join("\n")).toBe(expected.join("\n"));
});

test("every kind of frame crosses in some transcript", () => {
  const text = readdirSync(FOLDER).map(read).join("");
  const shown = new Set(text.match(/(?<=^ +\d -> \d +)\w+/gm));
  expect(shown).toEqual(new Set(Object.values(FrameKind).filter((name) => typeof name === "string")));
});
