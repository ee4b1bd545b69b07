# docker compose up                        four ranks that wait for gRPC calls on 127.0.0.1:7000 to 7003
# docker compose --profile example up      also runs examples/heat.ts on four more ranks
name: rankwire

x-environment: &environment # The ports are open to this machine alone. Set RANKWIRE_TOKEN if you share it.
  RANKWIRE_TOKEN: ${RANKWIRE_TOKEN:-local}
  OTEL_EXPORTER_OTLP_ENDPOINT: http://jaeger:4318

x-container: &container
  image: ${RANKWIRE_IMAGE:-rankwire:0.1.0}
  # The coordinator's entry builds it, and no registry holds it.
  pull_policy: never
  # A rank that never yields ends itself with SIGKILL, which a first process would ignore.
  init: true
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

# Asks gRPC health on the port in HEALTH_PORT. A rank is healthy while its world is formed.
x-healthcheck: &healthcheck
  test:
    - CMD
    - node
    - -e
    - |
      const headers = { ":method": "POST", ":path": "/grpc.health.v1.Health/Check", "content-type": "application/grpc" };
      http2.connect("http://127.0.0.1:" + process.env.HEALTH_PORT).request(headers).end(Buffer.alloc(5))
        .on("data", (answer) => process.exit(answer.at(-1) === 1 ? 0 : 1));
  interval: 5s
  timeout: 10s
  start_period: 2m

x-rank: &rank
  <<: *container
  environment:
    <<: *environment
    RANKWIRE_COORDINATOR: coordinator:7400
    RANKWIRE_SIZE: 4
    RANKWIRE_CLIENT_LISTEN: 0.0.0.0:7000
    HEALTH_PORT: 7000
  healthcheck: *healthcheck
  depends_on: [coordinator, window]

services:
  coordinator:
    <<: *container
    build: .
    command: [coordinator, "--window=window:7401"]
    environment: { <<: *environment, RANKWIRE_LISTEN: "0.0.0.0:7400", HEALTH_PORT: 7400 }
    healthcheck: *healthcheck
    depends_on: [jaeger]

  rank-0: { <<: *rank, command: [rank, --rank=0], hostname: rank-0, ports: ["127.0.0.1:7000:7000"] }
  rank-1: { <<: *rank, command: [rank, --rank=1], hostname: rank-1, ports: ["127.0.0.1:7001:7000"] }
  rank-2: { <<: *rank, command: [rank, --rank=2], hostname: rank-2, ports: ["127.0.0.1:7002:7000"] }
  rank-3: { <<: *rank, command: [rank, --rank=3], hostname: rank-3, ports: ["127.0.0.1:7003:7000"] }

  window:
    <<: *container
    command: [window]
    environment:
      <<: *environment
      RANKWIRE_LISTEN: 0.0.0.0:7401
      RANKWIRE_REDIS: redis://redis:6379
      HEALTH_PORT: 7401
    healthcheck: *healthcheck
    depends_on: [redis]

  redis:
    image: ${REDIS_IMAGE:-redis:7-alpine}
    command: [redis-server, --save, "", --protected-mode, "no"]
    healthcheck: { test: [CMD-SHELL, "echo PING | nc -w 1 127.0.0.1 6379 | grep -q PONG"], interval: 5s }

  jaeger:
    image: ${JAEGER_IMAGE:-jaegertracing/jaeger:2.20.0}
    environment: { JAEGER_LISTEN_HOST: 0.0.0.0 }
    ports: ["127.0.0.1:16686:16686"]
    healthcheck: { test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:16686/"], interval: 5s }

  # A job of its own at the same coordinator, which gives each container a rank.
  example:
    <<: *container
    profiles: [example]
    deploy: { replicas: 4 }
    command: [rank, --coordinator=coordinator:7400, --job=example, --size=4, /examples/heat.ts, --steps=500]
    environment: *environment
    volumes: ["./examples:/examples:ro"]
    depends_on: [coordinator, window]
