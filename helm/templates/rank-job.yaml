{{- if include "rankwire.isJob" . }}
{{- $pods := divf .Values.ranks .Values.ranksPerProcess | ceil | int }}
apiVersion: batch/v1
kind: Job
metadata:
  {{- include "rankwire.ranksMetadata" . | nindent 2 }}
spec:
  completionMode: Indexed
  completions: {{ $pods }}
  parallelism: {{ $pods }}
  # Ranks fail together, so a retry of each index is a restart of the whole job. They also stop by themselves:
  # at a limit for the whole Job, Kubernetes would delete the other pods, and their logs with them.
  backoffLimitPerIndex: {{ int .Values.restarts }}
  podReplacementPolicy: Failed
  template:
    {{- include "rankwire.rankPod" . | nindent 4 }}
{{- end }}
{{- if .Values.program }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ include "rankwire.ranksName" . }}
  labels:
    {{- include "rankwire.labels" (list . "rank") | nindent 4 }}
immutable: true
# As bytes, which no YAML parser can fold or trim.
binaryData:
  program.ts: {{ b64enc .Values.program | quote }}
{{- end }}
