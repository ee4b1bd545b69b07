{{/* What the specs of all pods share. Takes (list $ VALUES), where VALUES may hold a placement of its own. */}}
{{- define "rankwire.pod" -}}
{{- $all := (first .).Values }}
{{- $own := last . -}}
# Links would put variables such as RANKWIRE_COORDINATOR_PORT among the settings.
enableServiceLinks: false
automountServiceAccountToken: {{ not (empty $own.serviceAccountName) }}
terminationGracePeriodSeconds: {{ int $all.terminationGracePeriodSeconds }}
securityContext: {{ toJson $all.podSecurityContext }}
{{- with $all.imagePullSecrets }}
imagePullSecrets: {{ toJson . }}
{{- end }}
{{- with $all.priorityClassName }}
priorityClassName: {{ quote . }}
{{- end }}
{{- with $own.nodeSelector | default $all.nodeSelector }}
nodeSelector:
  {{- include "rankwire.texts" . | trim | nindent 2 }}
{{- end }}
{{- /* By default, Kubernetes leaves a pod on a lost node for 300 s, which is longer than ranks wait. */}}
{{- $tolerations := $own.tolerations | default $all.tolerations | default list }}
{{- range $key := list "node.kubernetes.io/unreachable" "node.kubernetes.io/not-ready" }}
{{- $isGiven := false }}
{{- range $tolerations }}
{{- if and (has (.key | default "") (list $key "")) (has (.effect | default "") (list "NoExecute" "")) }}{{ $isGiven = true }}{{ end }}
{{- end }}
{{- if not $isGiven }}
{{- $tolerations = append $tolerations (dict "key" $key "operator" "Exists" "effect" "NoExecute" "tolerationSeconds" 30) }}
{{- end }}
{{- end }}
tolerations: {{ toJson $tolerations }}
{{- with $own.affinity }}
affinity: {{ toJson . }}
{{- end }}
{{- end }}

{{/* A pod's labels, after those of its selector, and its annotations. Takes (list $ LABELS ANNOTATIONS). */}}
{{- define "rankwire.podMetadata" -}}
{{- $all := (first .).Values }}
{{- $labels := mergeOverwrite (dict) ($all.commonPodLabels | default dict) (index . 1 | default dict) }}
{{- include "rankwire.texts" $labels | indent 2 }}
{{- with mergeOverwrite (dict) ($all.commonPodAnnotations | default dict) (last . | default dict) }}
annotations:
  {{- include "rankwire.texts" . | trim | nindent 2 }}
{{- end }}
{{- end }}

{{/* The annotations by which Prometheus finds a service's metrics, as YAML. */}}
{{- define "rankwire.scrape" -}}
{{- if .Values.metrics.enabled }}
prometheus.io/scrape: "true"
prometheus.io/port: "9464"
{{- end }}
{{- end }}

{{/* What all containers share. Takes (list $ VALUES), where VALUES holds the resources. */}}
{{- define "rankwire.container" -}}
securityContext: {{ toJson (first .).Values.securityContext }}
resources: {{ toJson ((last .).resources | default dict) }}
terminationMessagePolicy: FallbackToLogsOnError
{{- end }}

{{- define "rankwire.ownImage" -}}
image: {{ include "rankwire.image" . | quote }}
imagePullPolicy: {{ .Values.image.pullPolicy }}
{{- end }}

{{- define "rankwire.volumes" -}}
- { name: rankwire-tmp, emptyDir: {} }
{{- with .Values.tls.existingSecret }}
- name: rankwire-tls
  secret:
    secretName: {{ quote . }}
    # Named, so that a missing key is reported by name.
    items: [{ key: tls.crt, path: tls.crt }, { key: tls.key, path: tls.key }, { key: ca.crt, path: ca.crt }]
{{- end }}
{{- end }}

{{- define "rankwire.tmpMount" -}}
- { name: rankwire-tmp, mountPath: /tmp }
{{- end }}

{{- define "rankwire.tlsMount" -}}
{{- if .Values.tls.existingSecret }}
- { name: rankwire-tls, mountPath: /etc/rankwire/tls, readOnly: true }
{{- end }}
{{- end }}

{{- define "rankwire.metricsPort" -}}
{{- if .Values.metrics.enabled }}
- { name: metrics, containerPort: 9464 }
{{- end }}
{{- end }}

{{/* The port and probes of a gRPC service. Takes (list $ PORT). The kubelet's own gRPC probe cannot speak TLS. */}}
{{- define "rankwire.serving" -}}
{{- $root := first . }}
{{- $port := last . -}}
ports:
  - { name: grpc, containerPort: {{ $port }} }
  {{- include "rankwire.metricsPort" $root | indent 2 }}
startupProbe: { tcpSocket: { port: grpc }, periodSeconds: 1, failureThreshold: 300 }
{{- if $root.Values.tls.existingSecret }}
readinessProbe:
  {{- /* A rank, and a shard whose Redis is away, can listen and not be ready. */}}
  {{- if has $port (list 7000 7401) }}
  exec:
    command: [node, -e, {{ $root.Files.Get "files/tls-probe.cjs" | quote }}, "{{ $port }}"]
  {{- else }}
  tcpSocket: { port: grpc }
  {{- end }}
  periodSeconds: 5
  timeoutSeconds: 10
livenessProbe: { tcpSocket: { port: grpc }, timeoutSeconds: 10, failureThreshold: 6 }
{{- else }}
readinessProbe: { grpc: { port: {{ $port }} }, periodSeconds: 2, timeoutSeconds: 10 }
livenessProbe: { grpc: { port: {{ $port }}, service: liveness }, timeoutSeconds: 10, failureThreshold: 6 }
{{- end }}
{{- end }}
