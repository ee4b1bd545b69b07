{{- if (.Values.disruptionBudget | default dict).enabled }}
{{- /* The coordinator is left out, as a job outlives it. A Job's pods allow only a number here. */}}
{{- range $component, $pods := dict "rank" (include "rankwire.rankPodCount" . | int) "window" (int .Values.window.replicas) }}
{{- if $pods }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: {{ include "rankwire.name" $ }}-{{ $component }}
  labels:
    {{- include "rankwire.labels" (list $ $component) | nindent 4 }}
spec:
  minAvailable: {{ $pods }}
  selector:
    matchLabels:
      {{- include "rankwire.generationSelector" (list $ $component) | nindent 6 }}
{{- end }}
{{- end }}
{{- end }}
