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
  join: toggle("join a running job, when its ranks next call `grow`"),
  restarts: integer(undefined, "start all ranks again after a failure, up to this many times"),
  attempt: integer(undefined, "with restarts, set for the program to read: the number of restarts so far"),
  runId: text(
    undefined,
    "with restarts, an ID that distinguishes this job from earlier ones of the same name, such as a Job's UID",
  ),
  supervisor: text(undefined, "with restarts, set for the program: the ID of the supervisor that started it"),
  holdFile: text(
    undefined,
    "with restarts, a file that the supervisor creates when the job ends; it exits once the file is removed",
  ),
  node: text(undefined, "the name of this rank's node (default: the host name)"),
  hostName: text(
    undefined,
    "the name of this rank's host in reports, such as a pod's name (default: the host name)",
  ),
  listen: text(undefined, "the host:port to listen on (default: a free port)"),
  advertise: text(
    undefined,
    "the host that other ranks connect to (default: the address that reaches the coordinator)",
  ),
  socketFolder: text(
    undefined,
    "where a rank makes the Unix socket for the ranks of its node (default: the temporary folder)",
  ),
  clientListen: text("127.0.0.1:7000", "the host:port on which a rank with no program serves gRPC clients"),
  token: text(undefined, "the secret that every gRPC call must carry"),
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
  eagerBytes: frameBytes(
    MiB,
    "messages up to this size are sent whole, before their receive is posted, if the receiver has room",
  ),
  bufferedBytes: bytes(
    MiB,
    "a message up to this size that cannot be sent eagerly is copied, so its send can complete before it leaves",
  ),
  chunkBytes: frameBytes(256 * KiB, "messages that are not sent eagerly move in chunks of this size", 8),
  receiveBudgetBytes: bytes(
    64 * MiB,
    "the most memory that a rank uses for messages that arrive before their receive is posted",
  ),
  sendBufferBytes: bytes(64 * MiB, "the most memory that a rank uses for copies of buffered sends"),
  maxMessageBytes: bytes(64 * 1024 * MiB, "the largest message", 1),
  maxPendingCalls: integer(2_000_000, "the most pending calls on one rank", 1),
  maxPendingCollectives: integer(65_536, "the most pending collectives on one communicator", 1),
  maxCommunicators: integer(1_000_000, "the most communicators that a rank may hold", 2),
  algorithm: text(
    undefined,
    "the collective algorithms to use where they can run, such as allreduce=ring,bcast=tree",
  ),
  disableAlgorithms: text(
    undefined,
    "the algorithms to turn off, such as ring,bcast=tree; `all` turns off every optimized one",
  ),
  tuning: text(undefined, "the path of a file from `rankwire tune`, whose rules choose algorithms"),
  verboseAlgorithms: toggle("have rank 0 log the algorithm of each collective, and why it was chosen"),
  segmentBytes: bytes(256 * KiB, "pipelined algorithms split arrays into segments of this size", 8),
  smallBlockBytes: bytes(
    16 * KiB,
    "blocks of a gather, scatter or alltoall up to this size may be packed into one message",
  ),
  treeRadix: integer(4, "the number of children of a rank in the k-ary tree algorithms", 2),
  colours: integer(
    1,
    "the number of trees over which the pipelined-tree algorithms spread their segments",
    1,
  ),
  transfersInFlight: integer(8, "the most peers that a rank exchanges blocks with at once", 1),
  scratchBytes: bytes(64 * MiB, "the most scratch memory that a communicator keeps between collectives"),
  record: text(
    undefined,
    "a folder in which to record a trace of the job, for `rankwire replay` and SimGrid",
  ),
  pollSeconds: seconds(0.0003, "how long a waiting rank polls before it sleeps, if it has a core to itself"),
  joinTimeoutSeconds: seconds(
    120,
    "how long ranks wait for each other at the start, and for a lost coordinator to be replaced",
  ),
  startTimeoutSeconds: seconds(
    3600,
    "with restarts, how long the job waits for every rank's supervisor to start",
  ),
  graceSeconds: seconds(3, "how long ranks have to exit after a failure or a signal, before they are killed"),
  leaseSeconds: seconds(20, "how long a rank or a service may be silent before it counts as dead", 0.1),
  watchSeconds: seconds(0.5, "how often the coordinator asks the ranks whether they make progress", 0.01),
  waitWarningSeconds: seconds(
    30,
    "how long ranks wait without progress before a warning names the late ranks; 0 for never",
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
  maxWindowParts: integer(
    100_000,
    "the most window parts that one shard holds; a window has one part for each rank",
    1,
  ),
};

/** Traces, metrics and logs, on all three services. The standard OTEL_* variables say where they go. */
export const TELEMETRY_SETTINGS = {
  trace: toggle("send the job's trace over OTLP, to localhost:4318 or OTEL_EXPORTER_OTLP_ENDPOINT"),
  traceFirstCalls: integer(
    100,
    "a trace keeps this many of each rank's first calls, and a sample of the later ones",
  ),
  traceTitle: text(
    undefined,
    "the name under which Jaeger lists the trace (default: the program's, or the job's)",
  ),
  profileFolder: text(undefined, "a folder in which each rank saves its profile, for `rankwire report`"),
  profileSamples: toggle(
    "also save V8's CPU samples in the profile folder, for `rankwire report --cpu-profiles`",
  ),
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
    "the largest chunked request, and the largest result; it must be below 2 GiB",
    1,
  ),
  maxClientCalls: integer(65_536, "the most pending calls from one rank's clients", 1),
  clientPendingBytes: bytes(
    4096 * MiB,
    "the most memory that pending and partly received requests may use",
    1,
  ),
  maxClientHandles: integer(65_536, "the most communicators and windows that a rank's clients may hold", 1),
  maxRequestIds: integer(
    65_536,
    "how many request IDs of finished calls a rank remembers, to recognize retries",
    1,
  ),
  rememberedBytes: bytes(
    256 * MiB,
    "the most memory for the results that a rank keeps for retries; the newest is always kept",
  ),
};
