{{- $name := include "rankwire.name" . }}
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: {{ include "rankwire.windowsName" . }}
  labels:
    {{- include "rankwire.labels" (list . "window") | nindent 4 }}
spec:
  replicas: {{ int .Values.window.replicas }}
  serviceName: {{ $name }}-window
  podManagementPolicy: Parallel
  selector:
    matchLabels:
      {{- include "rankwire.generationSelector" (list . "window") | nindent 6 }}
  template:
    metadata:
      labels:
        {{- include "rankwire.generationSelector" (list . "window") | nindent 8 }}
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
  name: {{ $name }}-window
  labels:
    {{- include "rankwire.labels" (list . "window") | nindent 4 }}
spec:
  # Each part of a window has one owner, which ranks dial by its own name.
  clusterIP: None
  publishNotReadyAddresses: true
  selector:
    {{- include "rankwire.selector" (list . "window") | nindent 4 }}
  ports:
    - { name: grpc, port: 7401 }
