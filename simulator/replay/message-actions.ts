// The actions of one rank, or of two.
import type { SendManner } from "../engine/terms";
import type { Action, Actions, Step } from "./action";

const nothing: Step = () => undefined;

/** For lines that SimGrid accepts and that take no time. */
const ignored: Action = {
  usage: "",
  parse(fields) {
    fields.skipRest();
    return nothing;
  },
};

function sending(mode: SendManner["mode"], blocking: boolean): Action {
  const manner = { mode, blocking };
  return {
    usage: "destination tag count [type]",
    parse(fields) {
      const [dest, tag] = [fields.peer("the destination"), fields.tag()];
      const bytes = fields.count("the count") * fields.typeBytes();
      return ({ requests }) => requests.follow(requests.send(manner, dest, tag, bytes), blocking);
    },
  };
}

function receiving(blocking: boolean): Action {
  return {
    usage: "source tag count [type]",
    parse(fields) {
      const [source, tag] = [fields.source(), fields.tagOrAny()];
      // The sender's size is the one that counts.
      fields.count("the count");
      fields.typeBytes();
      return ({ requests }) => requests.follow(requests.receive(source, tag), blocking);
    },
  };
}

function completing(how: "wait" | "test"): Action {
  return {
    usage: "source destination tag",
    parse(fields) {
      const ends = { source: fields.source(), dest: fields.peer("the destination"), tag: fields.tagOrAny() };
      return ({ requests }) => {
        if (requests.knows(ends)) return requests[how](ends);
        throw fields.error("expected an earlier isend or irecv with this source, destination and tag");
      };
    },
  };
}

function completingMany(how: "waitAll" | "waitAny"): Action {
  return {
    usage: "[count]",
    parse(fields) {
      if (fields.remaining > 0) fields.count("the count");
      return ({ requests }) => requests[how]();
    },
  };
}

export const MESSAGE_ACTIONS: Actions = {
  init: ignored,
  finalize: { usage: "", parse: () => nothing },
  comm_size: ignored,
  comm_dup: ignored,
  comm_split: ignored,
  location: ignored,
  compute: {
    usage: "flops",
    parse(fields) {
      const flops = fields.amount("the flops");
      return ({ world }) => world.compute({ flops });
    },
  },
  sleep: {
    usage: "seconds",
    parse(fields) {
      const seconds = fields.amount("the seconds");
      return ({ clock }) => clock.sleep(seconds);
    },
  },
  send: sending("standard", true),
  isend: sending("standard", false),
  ssend: sending("synchronous", true),
  issend: sending("synchronous", false),
  bsend: sending("buffered", true),
  ibsend: sending("buffered", false),
  recv: receiving(true),
  irecv: receiving(false),
  wait: completing("wait"),
  test: completing("test"),
  waitall: completingMany("waitAll"),
  waitany: completingMany("waitAny"),
  sendrecv: {
    usage: "sendCount destination recvCount source [sendType recvType]",
    parse(fields) {
      const [count, dest] = [fields.count("the count to send"), fields.peer("the destination")];
      fields.count("the count to receive");
      const source = fields.peer("the source");
      const bytes = count * fields.typeBytes();
      fields.typeBytes();
      return ({ requests }) => {
        const sent = requests.send({ mode: "standard", blocking: false }, dest, 0, bytes);
        return Promise.all([requests.finish(sent), requests.finish(requests.receive(source, 0))]);
      };
    },
  },
};
