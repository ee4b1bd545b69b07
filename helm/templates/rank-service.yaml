{{- if not (include "rankwire.isJob" .) }}
{{- $name := include "rankwire.name" . }}
{{- $labels := include "rankwire.labels" (list . "rank") }}
{{- $selector := include "rankwire.generationSelector" (list . "rank") }}
apiVersion: apps/v1
kind: StatefulSet
metadata:
  {{- include "rankwire.ranksMetadata" . | nindent 2 }}
spec:
  replicas: {{ int .Values.ranks }}
  serviceName: {{ $name }}-rank
  # A rank is ready only once all have joined.
  podManagementPolicy: Parallel
  selector:
    matchLabels:
      {{- $selector | nindent 6 }}
  template:
    {{- include "rankwire.rankPod" . | nindent 4 }}
{{- /* One Service for the set, and one for each rank, whose name outlasts generations. */}}
{{- range $rank := untilStep -1 (int .Values.ranks) 1 }}
---
apiVersion: v1
kind: Service
metadata:
  name: {{ $name }}-rank{{ if ge $rank 0 }}-{{ $rank }}{{ end }}
  labels:
    {{- $labels | nindent 4 }}
spec:
  clusterIP: None
  # A rank whose world has not formed says why, which tells more than a name that does not resolve.
  publishNotReadyAddresses: true
  selector:
    {{- $selector | nindent 4 }}
    {{- if ge $rank 0 }}
    apps.kubernetes.io/pod-index: "{{ $rank }}"
    {{- end }}
  ports:
    - { name: grpc, port: 7000 }
{{- end }}
{{- end }}
