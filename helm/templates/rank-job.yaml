{{- if include "rankwire.isJob" . }}
{{- $pods := include "rankwire.rankPodCount" . }}
apiVersion: batch/v1
kind: Job
metadata:
  {{- include "rankwire.ranksMetadata" . | nindent 2 }}
spec:
  completionMode: Indexed
  completions: {{ $pods }}
  parallelism: {{ $pods }}
  # Ranks start again inside their pods, so this limit is for pods that are lost. It is for each index because, at
  # a limit for the whole Job, Kubernetes would delete the other pods, and their logs with them.
  backoffLimitPerIndex: {{ add .Values.restarts (include "rankwire.isFaultTolerant" . | empty | ternary 0 3) }}
  # A pod on a lost node stays Terminating until someone removes the node.
  podReplacementPolicy: TerminatingOrFailed
  {{- with .Values.activeDeadlineSeconds }}
  activeDeadlineSeconds: {{ int . }}
  {{- end }}
  {{- if not (kindIs "invalid" .Values.ttlSecondsAfterFinished) }}
  ttlSecondsAfterFinished: {{ int .Values.ttlSecondsAfterFinished }}
  {{- end }}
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
