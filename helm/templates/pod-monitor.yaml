{{- if (.Values.metrics.podMonitor | default dict).enabled }}
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  name: {{ include "rankwire.name" . }}-rankwire
  labels:
    {{- include "rankwire.labels" (list . "metrics") | nindent 4 }}
    {{- include "rankwire.texts" .Values.metrics.podMonitor.labels | indent 4 }}
spec:
  selector:
    matchLabels:
      app.kubernetes.io/name: rankwire
      app.kubernetes.io/instance: {{ quote .Release.Name }}
  podMetricsEndpoints:
    - port: metrics
    {{- range untilStep 1 (int .Values.ranksPerProcess) 1 }}
    - port: metrics-{{ . }}
    {{- end }}
{{- end }}
