{{- $name := include "rankwire.name" . }}
{{- /*
Each part of a window has one owner, which ranks dial by its own name. So each shard is a Deployment with a Service:
a StatefulSet would never replace a pod on a lost node.
*/}}
{{- range $shard := until (int .Values.window.replicas) }}
{{- with $ }}
{{- $selector := printf "%s\nrankwire/shard: \"%d\"" (include "rankwire.generationSelector" (list . "window")) $shard }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ include "rankwire.windowsName" . }}-{{ $shard }}
  labels:
    {{- include "rankwire.labels" (list . "window") | nindent 4 }}
spec:
  replicas: 1
  strategy: { type: Recreate }
  selector:
    matchLabels:
      {{- $selector | nindent 6 }}
  template:
    metadata:
      labels:
        {{- $selector | nindent 8 }}
      {{- include "rankwire.podMetadata" (list . dict (include "rankwire.scrape" . | fromYaml)) | indent 6 }}
    spec:
      {{- include "rankwire.pod" (list . .Values.window) | nindent 6 }}
      containers:
        - name: window
          {{- include "rankwire.ownImage" . | nindent 10 }}
          {{- include "rankwire.container" (list . .Values.window) | nindent 10 }}
          command: [node, /app/dist/cli/main.js, window]
          env:
            - { name: RANKWIRE_LISTEN, value: "0.0.0.0:7401" }
            - name: RANKWIRE_REDIS
              valueFrom:
                secretKeyRef:
                  {{- if .Values.redis.existingSecret }}
                  name: {{ quote .Values.redis.existingSecret }}
                  key: {{ quote .Values.redis.existingSecretKey }}
                  {{- else }}
                  name: {{ $name }}-rankwire
                  key: redis-url
                  {{- end }}
            {{- include "rankwire.serviceEnv" . | nindent 12 }}
          {{- include "rankwire.serving" (list . 7401) | nindent 10 }}
          volumeMounts:
            {{- include "rankwire.tmpMount" . | nindent 12 }}
            {{- include "rankwire.tlsMount" . | indent 12 }}
      volumes:
        {{- include "rankwire.volumes" . | nindent 8 }}
---
apiVersion: v1
kind: Service
metadata:
  name: {{ include "rankwire.windowsName" . }}-{{ $shard }}
  labels:
    {{- include "rankwire.labels" (list . "window") | nindent 4 }}
spec:
  selector:
    {{- $selector | nindent 4 }}
  ports:
    - { name: grpc, port: 7401 }
{{- end }}
{{- end }}
{{- if .Values.window.replicas }}
---
# All shards, under a name that outlasts generations.
apiVersion: v1
kind: Service
metadata:
  name: {{ $name }}-window
  labels:
    {{- include "rankwire.labels" (list . "window") | nindent 4 }}
spec:
  clusterIP: None
  publishNotReadyAddresses: true
  selector:
    {{- include "rankwire.selector" (list . "window") | nindent 4 }}
  ports:
    - { name: grpc, port: 7401 }
{{- end }}
