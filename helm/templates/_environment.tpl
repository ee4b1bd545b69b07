{{/* The value `env`, as a list. Takes (list $ PATTERN), and keeps the names that match.
Kubernetes expands only the names that stand before a variable, so those that ask for it come last. */}}
{{- define "rankwire.userEnv" -}}
{{- $pattern := last . }}
{{- $variables := (first .).Values.env }}
{{- range $isExpanded := list false true }}
{{- range $key, $entry := $variables }}
{{- $variable := kindIs "map" $entry | ternary $entry (dict "value" $entry) }}
{{- $name := $variable.name | default $key }}
{{- if regexMatch "^RANKWIRE_(COORDINATOR|JOB|RANK|SIZE|RANKS_PER_PROCESS|NODE|HOST_NAME|RESTARTS|ATTEMPT|RUN_ID|SUPERVISOR|JOIN|(CLIENT_|METRICS_)?LISTEN|TOKEN|REDIS|TLS_.*|MUTUAL_TLS)$|^OTEL_EXPORTER_OTLP_ENDPOINT$" $name }}
{{- fail (printf "env: the chart sets %s itself, from values such as ranks, token, tls, redis, metrics and otlp" $name) }}
{{- end }}
{{- if and (regexMatch $pattern $name) (eq $isExpanded (hasKey $variable "expand")) }}
- name: {{ quote $name }}
  {{- if $variable.valueFrom }}
  valueFrom: {{ toJson $variable.valueFrom }}
  {{- else if $isExpanded }}
  value: {{ $variable.expand | quote | replace "<" "\\u003c" }}
  {{- else if hasKey $variable "value" }}
  value: {{ include "rankwire.literal" $variable.value }}
  {{- end }}
{{- end }}
{{- end }}
{{- end }}
{{- $profile := (first .).Values.profile | default dict }}
{{- if and $profile.path (regexMatch $pattern "RANKWIRE_PROFILE_FOLDER") }}
- name: RANKWIRE_PROFILE_FOLDER
  value: {{ include "rankwire.literal" $profile.path }}
- name: RANKWIRE_PROFILE_SAMPLES
  value: {{ ternary "1" "0" (eq $profile.samples true) | quote }}
{{- end }}
{{- end }}

{{- define "rankwire.accessEnv" -}}
- name: RANKWIRE_TOKEN
  valueFrom:
    secretKeyRef:
      {{- if .Values.token.existingSecret }}
      name: {{ quote .Values.token.existingSecret }}
      key: {{ quote .Values.token.existingSecretKey }}
      {{- else }}
      name: {{ include "rankwire.name" . }}-rankwire
      key: token
      {{- end }}
{{- if .Values.tls.existingSecret }}
- { name: RANKWIRE_TLS_CERT, value: /etc/rankwire/tls/tls.crt }
- { name: RANKWIRE_TLS_KEY, value: /etc/rankwire/tls/tls.key }
- { name: RANKWIRE_TLS_CA, value: /etc/rankwire/tls/ca.crt }
- { name: RANKWIRE_TLS_SERVER_NAME, value: {{ include "rankwire.literal" .Values.tls.serverName }} }
{{- if .Values.tls.mutual }}
- { name: RANKWIRE_MUTUAL_TLS, value: "1" }
{{- end }}
{{- end }}
{{- end }}

{{- define "rankwire.telemetryEnv" -}}
{{- if or .Values.otlp.hostPort (contains "$(RANKWIRE_NODE_IP)" (toJson .Values.env)) }}
- { name: RANKWIRE_NODE_IP, valueFrom: { fieldRef: { fieldPath: status.hostIP } } }
{{- end }}
{{- if .Values.jaeger.enabled }}
- { name: OTEL_EXPORTER_OTLP_ENDPOINT, value: "http://{{ include "rankwire.name" . }}-jaeger:4318" }
{{- else if .Values.otlp.hostPort }}
- { name: OTEL_EXPORTER_OTLP_ENDPOINT, value: "http://$(RANKWIRE_NODE_IP):{{ int .Values.otlp.hostPort }}" }
{{- else if .Values.otlp.endpoint }}
- { name: OTEL_EXPORTER_OTLP_ENDPOINT, value: {{ include "rankwire.literal" .Values.otlp.endpoint }} }
{{- end }}
{{- if .Values.metrics.enabled }}
- { name: RANKWIRE_METRICS_LISTEN, value: "0.0.0.0:9464" }
{{- end }}
{{- end }}

{{/* For the coordinator and the window replicas. */}}
{{- define "rankwire.serviceEnv" -}}
{{ include "rankwire.accessEnv" . }}
{{- include "rankwire.telemetryEnv" . }}
{{- include "rankwire.userEnv" (list . "^(RANKWIRE|OTEL)_") }}
{{- end }}

{{/* Which rank a pod is. */}}
{{- define "rankwire.indexEnv" -}}
{{- if gt (int .Values.ranksPerProcess) 1 -}}
{{- /* The pod works out its first rank from JOB_COMPLETION_INDEX. */ -}}
- { name: RANKWIRE_RANKS_PER_PROCESS, value: "{{ int .Values.ranksPerProcess }}" }
{{- else -}}
- name: RANKWIRE_RANK
  valueFrom:
    fieldRef:
      {{- if include "rankwire.isJob" . }}
      fieldPath: metadata.annotations['batch.kubernetes.io/job-completion-index']
      {{- else }}
      fieldPath: metadata.labels['apps.kubernetes.io/pod-index']
      {{- end }}
{{- end }}
- { name: RANKWIRE_SIZE, value: "{{ int .Values.ranks }}" }
{{- end }}

{{/* Has a Job's pod stay, and start its ranks again in place. */}}
{{- define "rankwire.supervisionEnv" -}}
- { name: RANKWIRE_RESTARTS, value: "{{ int .Values.restarts }}" }
- name: RANKWIRE_RUN_ID
  valueFrom: { fieldRef: { fieldPath: "metadata.labels['batch.kubernetes.io/controller-uid']" } }
{{- if .Values.outputPath }}
- { name: RANKWIRE_HOLD_FILE, value: /tmp/rankwire-hold }
{{- end }}
{{- end }}

{{/* Whether the job is fault-tolerant, by the value or by the variable. */}}
{{- define "rankwire.isFaultTolerant" -}}
{{- if .Values.faultTolerant }}true{{ end }}
{{- range include "rankwire.userEnv" (list . "^RANKWIRE_FAULT_TOLERANT$") | fromYamlArray }}
{{- if or .valueFrom (regexMatch "(?i)^\\s*(1|true|yes|on)\\s*$" (toString .value)) }}true{{ end }}
{{- end }}
{{- end }}
