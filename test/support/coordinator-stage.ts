// The coordinator's core and the ranks' real lines to it, under a clock that the test moves.
import { MpiError } from "../../lib/errors";
import { PROTOCOL_VERSION } from "../../lib/protocol";
import { Coordinator } from "../../services/coordinator/core/coordinator";
import { ResumingLine } from "../../services/rank/resuming-line";

/** An address at which coordinators come and go. Nothing moves until `settle` or `pass`. */
export function setUp() {
  let [now, generations] = [0, 0];
  let coordinator: Coordinator;
  const [queue, resumes] = [[], []];
  const timers = new Set<{ at: number; expire: () => void }>();
  const settle = () => {
    while (queue.length > 0) queue.shift()();
  };
  const replace = () => {
    timers.clear();
    coordinator = new Coordinator({
      windowAddresses: [],
      newGeneration: () => `generation-${++generations}`,
      after(seconds, expire) {
        const timer = { at: now + seconds, expire };
        timers.add(timer);
        return () => void timers.delete(timer);
      },
    });
  };
  const pass = (seconds: number, each = () => undefined) => {
    for (const end = now + seconds; now < end; each(), settle()) {
      now++;
      for (const timer of [...timers]) if (timer.at <= now && timers.delete(timer)) timer.expire();
    }
  };
  const join = (index: number, { supervisor, ...fields } = {}) => {
    const events = [];
    let listener;
    const open = () => {
      const own = coordinator;
      const attendance = own.attend({
        send: (event) => queue.push(() => own === coordinator && !rank.isDeaf && hears.onEvent(event)),
      });
      let hears;
      return {
        listen: (given) => (listener = hears = given),
        send(request) {
          if (request.$case === "resume") resumes.push(request.value);
          queue.push(() => own === coordinator && attendance.onRequest(request));
        },
        close: () => queue.push(() => own === coordinator && attendance.onClosed()),
      };
    };
    const line = new ResumingLine(
      open(),
      (onReached) => (queue.push(() => onReached(open())), () => undefined),
    );
    const all = ($case) => events.filter((event) => event.$case === $case).map(({ value }) => value);
    const rank = {
      line,
      all,
      isDeaf: false,
      cause: () => all("jobFailed")[0]?.cause.detail,
      send: ($case, value) => (line.send({ $case, value }), settle()),
      comeBack() {
        rank.isDeaf = false;
        listener.onLost(new MpiError("MPI_ERR_PROC_FAILED", "lost"));
        settle();
      },
    };
    line.listen({ onEvent: (event) => events.push(event), onLost: () => undefined });
    const member = {
      address: `address-${index}`,
      node: `node-${index}`,
      process: "",
      host: `pod-${index}`,
      supervisor,
    };
    const defaults = { job: "job", size: 3, protocolVersion: PROTOCOL_VERSION, timeoutSeconds: 120 };
    rank.send("join", { ...defaults, rank: index, faultTolerant: false, member, ...fields });
    return rank;
  };
  const supervise = (firstRank: number, fields = {}) => {
    const report = {
      ...{
        protocolVersion: PROTOCOL_VERSION,
        job: "job",
        runId: "run",
        id: `supervisor-${firstRank}`,
        size: 2,
      },
      ...{ firstRank, rankCount: 1, host: `pod-${firstRank}`, node: `node-${firstRank}` },
      ...{ restarts: 1, faultTolerant: false, leaseSeconds: 20, startTimeoutSeconds: 3600, ...fields },
    };
    const self = {
      orders: undefined,
      line: undefined,
      connect: () => void (self.line = coordinator.supervise({ send: (orders) => (self.orders = orders) })),
      tell: (changes = {}) => self.line.onReport({ ...Object.assign(report, changes), orders: self.orders }),
      start: () => self.tell({ started: self.orders.standing.attempt, exit: undefined }),
      exit: (code: number) => self.tell({ exit: { code, detail: `exited with code ${code}` } }),
      state: () => [self.orders.standing?.attempt, self.orders.task],
    };
    self.connect();
    self.tell();
    return self;
  };
  replace();
  const start = (fields = {}) => [0, 1, 2].map((rank) => join(rank, fields));
  return { join, start, supervise, replace, pass, settle, resumes, current: () => coordinator };
}
