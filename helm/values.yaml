# An upgrade that changes any value but networkPolicy starts a new generation: new ranks, coordinator and windows.

ranks: 4

# The text of a TypeScript file (--set-file program=heat.ts), or else the path of a file in the image.
# With either, the ranks are a Job. With neither, they wait for gRPC calls.
program: ""
programPath: ""
# The program's arguments.
args: []
# Runs this many of the program's ranks in each pod, as threads that share memory.
ranksPerProcess: 1
# How often a job that has failed starts again, on all ranks.
restarts: 0
# The other ranks go on when one dies, and the replacement of a lost pod waits for grow().
faultTolerant: false
# Ends the job after this many seconds, which include any wait for pods. 0 is no limit.
activeDeadlineSeconds: 0
# Removes the Job and its pods this many seconds after its end. Without a number, they stay.
ttlSecondsAfterFinished:
# A writable folder in each rank's pod. When the job has ended, the pod stays until /tmp/rankwire-hold is removed,
# so that the folder can be copied. `rankwire submit --output` does that.
outputPath: ""

# Where ranks leave their profiles, and whether those keep V8's samples. `rankwire submit --profile` sets this.
profile:
  path: ""
  samples: false

# A command in any language that is the program, as each rank's gRPC client. The ranks are then a Job too.
client:
  # The default is the chart's own image, and its pullPolicy.
  image: ""
  pullPolicy: ""
  # Such as [python3, train.py].
  command: []
  args: []
  resources: {}

# The ranks' environment: NAME: text, or NAME: {valueFrom: ...}, or a list as in a pod.
# Text arrives as it is. In NAME: {expand: text}, Kubernetes replaces each $(OTHER), also $(RANKWIRE_NODE_IP).
# Names that begin with RANKWIRE_ or OTEL_ also reach the coordinator and the window replicas.
env:
envFrom: []
workingDir: ""

image:
  repository: docker.io/library/rankwire
  # The default is the chart's appVersion.
  tag: ""
  pullPolicy: IfNotPresent
imagePullSecrets: []

# For the ranks' pods.
resources:
  requests: { cpu: 100m, memory: 128Mi }
extraVolumes: []
extraVolumeMounts: []
# Each is given RANKWIRE_RANK and RANKWIRE_SIZE, and beside a waiting rank RANKWIRE_ADDRESS and RANKWIRE_TOKEN.
# With ranksPerProcess, RANKWIRE_RANKS_PER_PROCESS takes the place of RANKWIRE_RANK.
# One with restartPolicy: Always is a sidecar, which does not keep a Job from ending.
extraContainers: []
# These run to their end before the rank starts, and are given the same.
initContainers: []
affinity: {}
topologySpreadConstraints: []
schedulerName: ""
# Only with a name do the pods get a token for the Kubernetes API.
serviceAccountName: ""
podLabels: {}
podAnnotations: {}
# For the ranks' Job or StatefulSet itself.
workloadLabels: {}
workloadAnnotations: {}

# For every pod. Each service below also takes a nodeSelector, tolerations and an affinity of its own.
commonPodLabels: {}
commonPodAnnotations: {}
nodeSelector: {}
# Unless these say otherwise, a pod is replaced 30 s after its node has been found unreachable or not ready.
tolerations: []
priorityClassName: ""
terminationGracePeriodSeconds: 10
podSecurityContext:
  runAsNonRoot: true
  runAsUser: 1000
  runAsGroup: 1000
  fsGroup: 1000
  seccompProfile: { type: RuntimeDefault }
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities: { drop: [ALL] }

coordinator:
  resources:
    requests: { cpu: 25m, memory: 96Mi }

window:
  # 0 leaves out the window service and Redis, for a program that has no windows.
  replicas: 1
  resources:
    requests: { cpu: 50m, memory: 128Mi }

redis:
  image: docker.io/library/redis:7-alpine
  # An outside Redis in place of the chart's own: its URL, or a Secret that holds the URL.
  url: ""
  existingSecret: ""
  existingSecretKey: url
  resources:
    requests: { cpu: 25m, memory: 32Mi }

token:
  # A Secret that holds the token. Without one, the chart makes a token and keeps it across upgrades.
  existingSecret: ""
  existingSecretKey: token

tls:
  # A Secret with tls.crt, tls.key and ca.crt. It turns TLS on for every gRPC link.
  existingSecret: ""
  # A name that the certificate holds.
  serverName: rankwire
  # Callers must show a certificate that ca.crt signed.
  mutual: false

jaeger:
  enabled: false
  image: docker.io/jaegertracing/jaeger:2.20.0
  # In place of the image's entrypoint.
  command: []
  resources:
    requests: { cpu: 25m, memory: 128Mi }

otlp:
  # An outside collector for traces, such as http://collector.monitoring:4318.
  endpoint: ""
  # Or else the port on which a collector listens on every node, such as 4318.
  hostPort: 0

metrics:
  # Serves Prometheus metrics on the port named "metrics", 9464. A pod's further ranks take the next ports.
  enabled: false
  # For the Prometheus Operator. Its labels must match that Prometheus's podMonitorSelector.
  podMonitor:
    enabled: false
    labels: {}

disruptionBudget:
  # Keeps a drain or an autoscaler from evicting ranks and window shards.
  enabled: false

networkPolicy:
  # Only the release's own pods may then connect to its pods.
  enabled: false
  # NetworkPolicy peers that may also reach the ranks' gRPC port, the metrics and Jaeger's page.
  allowFrom: []
