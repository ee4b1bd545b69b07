// Every setting, declared once. `eagerBytes` is RANKWIRE_EAGER_BYTES in the environment and
// --eager-bytes on the command line.
import { bytes, frameBytes, integer, seconds, text, toggle } from "./kinds";

const KiB = 2 ** 10;
const MiB = 2 ** 20;

/** Where a process stands in its job. The launcher or the chart sets these for each rank. */
export const PLACEMENT_SETTINGS = {
  coordinator: text(undefined, "the coordinator's host:port; without it a program is a job of one rank"),
  job: text("default", "the job's name at the coordinator"),
  rank: integer(undefined, "the rank to ask for; without it the coordinator assigns one"),
  size: integer(undefined, "the number of ranks in the job", 1),
  ranksPerProcess: integer(1, "run this many ranks in each process, as threads that share memory", 1),
  join: toggle("wait until the running job takes this rank in with `grow`"),
  restarts: integer(undefined, "start all ranks again after a failure, up to this many times"),
  attempt: integer(undefined, "set for the program, under `restarts`: how often the job has started again"),
  runId: text(
    undefined,
    "under `restarts`, what tells this job from an earlier one of its name, such as a Job's UID",
  ),
  supervisor: text(undefined, "set for the program, under `restarts`: the ID of the process that started it"),
  holdFile: text(
    undefined,
    "under `restarts`, a file to make when the job has ended; the process stays until it is removed",
  ),
  node: text(undefined, "the name of this rank's node (default: the host name)"),
  hostName: text(
    undefined,
    "what reports call this rank's host, such as a pod's name (default: the host name)",
  ),
  listen: text(undefined, "the host:port to listen on (default: a free port)"),
  advertise: text(undefined, "the host that peers dial (default: the address that reaches the coordinator)"),
  socketFolder: text(
    undefined,
    "where a rank makes the Unix socket for the ranks of its node (default: the temporary folder)",
  ),
  clientListen: text("127.0.0.1:7000", "the host:port on which a rank with no program serves gRPC clients"),
  token: text(undefined, "the secret that every call must carry"),
  tlsCert: text(
    undefined,
    "a PEM file with this process's certificate; with a key, it turns TLS on for every link",
  ),
  tlsKey: text(undefined, "a PEM file with the certificate's private key"),
  tlsCa: text(
    undefined,
    "a PEM file with the authority that signed the others' certificates (default: the system's)",
  ),
  tlsServerName: text(
    undefined,
    "the name that the others' certificates must hold (default: the host dialled)",
  ),
  mutualTls: toggle("require every caller to show a certificate that the authority signed"),
  allowUnauthenticated: toggle("listen beyond loopback with neither a token nor mutual TLS"),
};

/** How the ranks of a job behave. The same on all of them. */
export const JOB_SETTINGS = {
  eagerBytes: frameBytes(MiB, "messages up to this size are sent at once, while the receiver has room"),
  bufferedBytes: bytes(
    MiB,
    "messages up to this size that cannot go at once are copied, and the sender goes on",
  ),
  chunkBytes: frameBytes(256 * KiB, "larger messages move in pieces of this size", 8),
  receiveBudgetBytes: bytes(64 * MiB, "the most that a rank holds of messages that it has not asked for yet"),
  sendBufferBytes: bytes(64 * MiB, "the most that a rank holds in copies of buffered messages"),
  maxMessageBytes: bytes(64 * 1024 * MiB, "the largest message", 1),
  maxPendingCalls: integer(2_000_000, "the most calls that a rank may have unfinished", 1),
  maxPendingCollectives: integer(65_536, "the most collectives that a communicator may have unfinished", 1),
  maxCommunicators: integer(1_000_000, "the most communicators that a rank may hold", 2),
  algorithm: text(
    undefined,
    "the collective algorithms to use where they can run, such as allreduce=ring,bcast=tree",
  ),
  disableAlgorithms: text(
    undefined,
    "the algorithms to turn off, such as ring,bcast=tree, or all optimized ones: all",
  ),
  tuning: text(undefined, "the path of a file from `rankwire tune`, whose rules choose algorithms"),
  verboseAlgorithms: toggle("have rank 0 log the algorithm of each collective, and why it was chosen"),
  segmentBytes: bytes(256 * KiB, "pipelined algorithms pass arrays on in segments of this size", 8),
  smallBlockBytes: bytes(
    16 * KiB,
    "blocks of a gather, scatter or alltoall up to this size are copied to travel together",
  ),
  treeRadix: integer(4, "the children of a rank in the k-ary tree algorithms", 2),
  colours: integer(1, "the trees that a pipelined tree spreads its segments over", 1),
  transfersInFlight: integer(8, "the most peers that a rank exchanges blocks with at once", 1),
  scratchBytes: bytes(64 * MiB, "the most spare memory that a communicator keeps between collectives"),
  record: text(
    undefined,
    "a folder in which to record a trace of the job, for `rankwire replay` and SimGrid",
  ),
  pollSeconds: seconds(0.0003, "how long a waiting rank with a core to itself polls before it sleeps"),
  joinTimeoutSeconds: seconds(
    120,
    "how long ranks wait for each other at the start, and for a coordinator that is away",
  ),
  startTimeoutSeconds: seconds(
    3600,
    "under `restarts`, how long supervisors wait for those that have not started",
  ),
  graceSeconds: seconds(3, "how long ranks have to end after a failure or a signal, before they are killed"),
  leaseSeconds: seconds(20, "how long a rank or a service may be silent before it counts as dead", 0.1),
  watchSeconds: seconds(0.5, "how often the coordinator asks the ranks whether they make progress", 0.01),
  waitWarningSeconds: seconds(
    30,
    "how long ranks wait without progress before a warning names who is late; 0 for never",
  ),
  tolerateDeadlock: toggle("only warn of a deadlock, and leave the job running"),
  faultTolerant: toggle(
    "keep the other ranks running when one dies, so that they can revoke, agree and shrink",
  ),
};

/** The window service's store and limits. */
export const WINDOW_SETTINGS = {
  redis: text(
    undefined,
    "the URL of the Redis that holds fence counters and lock queues (default: in memory)",
  ),
  redisTimeoutSeconds: seconds(10, "how long Redis may stay away before the windows that need it fail"),
  redisExpirySeconds: seconds(60, "how long a window's keys stay in Redis after its last shard has died"),
  windowMemoryBytes: bytes(8 * 1024 * MiB, "the most window memory that one shard holds"),
  maxWindowParts: integer(100_000, "the most parts of windows, one for each rank, that one shard holds", 1),
};

/** Traces, metrics and logs, on all three services. The standard OTEL_* variables say where they go. */
export const TELEMETRY_SETTINGS = {
  trace: toggle("send the job's trace over OTLP, to localhost:4318 or OTEL_EXPORTER_OTLP_ENDPOINT"),
  traceFirstCalls: integer(
    100,
    "a trace keeps this many calls of each rank, and ever fewer of the later ones",
  ),
  traceTitle: text(
    undefined,
    "the name under which Jaeger lists the trace (default: the program's, or the job's)",
  ),
  profileFolder: text(undefined, "a folder in which each rank leaves its profile, for `rankwire report`"),
  profileSamples: toggle("also leave V8's samples there, for `rankwire report --cpu-profiles`"),
  metricsListen: text(
    undefined,
    "serve Prometheus metrics at this host:port; in a local job, rank i takes port + 1 + i",
  ),
  logJson: toggle("write logs and warnings as lines of JSON, with job, rank and trace ID"),
};

/** The limits of a rank that gRPC clients drive. */
export const CLIENT_SETTINGS = {
  maxClientMessageBytes: bytes(
    1024 * MiB,
    "the largest chunked request, and the largest result; below 2 GiB",
    1,
  ),
  maxClientCalls: integer(65_536, "the most calls that a rank's clients may have unfinished", 1),
  clientPendingBytes: bytes(4096 * MiB, "the most that unfinished and half-received requests may hold", 1),
  maxClientHandles: integer(65_536, "the most communicators and windows that a rank's clients may hold", 1),
  maxRequestIds: integer(65_536, "how many request IDs of ended calls a rank remembers", 1),
  rememberedBytes: bytes(256 * MiB, "the most that a rank keeps of those calls' results, beyond the newest"),
};
