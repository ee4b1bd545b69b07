{{- if .Values.networkPolicy.enabled }}
{{- $release := dict "app.kubernetes.io/name" "rankwire" "app.kubernetes.io/instance" .Release.Name }}
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: {{ include "rankwire.name" . }}-rankwire
  labels:
    {{- include "rankwire.labels" (list . "access") | nindent 4 }}
spec:
  podSelector:
    matchLabels: {{ toJson $release }}
  # What a program may reach is not ours to limit.
  policyTypes: [Ingress]
  ingress:
    # On every port, as a rank listens for its peers on a free one.
    - from:
        - podSelector:
            matchLabels: {{ toJson $release }}
    {{- with .Values.networkPolicy.allowFrom }}
    - from: {{ toJson . }}
      ports:
        - { port: 7000 }
        # Each thread of a pod serves its metrics on a port of its own.
        - { port: 9464, endPort: {{ add 9463 $.Values.ranksPerProcess }} }
        - { port: 16686 }
    {{- end }}
{{- end }}
