{{- $name := include "rankwire.name" . }}
{{- $windows := include "rankwire.windowsName" . }}
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ $name }}-coordinator
  labels:
    {{- include "rankwire.labels" (list . "coordinator") | nindent 4 }}
spec:
  replicas: 1
  # Two at once would each hold some of the ranks.
  strategy: { type: Recreate }
  selector:
    matchLabels:
      {{- include "rankwire.selector" (list . "coordinator") | nindent 6 }}
  template:
    metadata:
      labels:
        {{- include "rankwire.generationSelector" (list . "coordinator") | nindent 8 }}
      {{- include "rankwire.podMetadata" (list . dict (include "rankwire.scrape" . | fromYaml)) | indent 6 }}
    spec:
      {{- include "rankwire.pod" (list . .Values.coordinator) | nindent 6 }}
      containers:
        - name: coordinator
          {{- include "rankwire.ownImage" . | nindent 10 }}
          {{- include "rankwire.container" (list . .Values.coordinator) | nindent 10 }}
          command:
            - node
            - /app/dist/cli/main.js
            - coordinator
            {{- range until (int .Values.window.replicas) }}
            - --window={{ $windows }}-{{ . }}:7401
            {{- end }}
          env:
            - { name: RANKWIRE_LISTEN, value: "0.0.0.0:7400" }
            {{- include "rankwire.serviceEnv" . | nindent 12 }}
          {{- include "rankwire.serving" (list . 7400) | nindent 10 }}
          volumeMounts:
            {{- include "rankwire.tmpMount" . | nindent 12 }}
            {{- include "rankwire.tlsMount" . | indent 12 }}
      volumes:
        {{- include "rankwire.volumes" . | nindent 8 }}
---
apiVersion: v1
kind: Service
metadata:
  name: {{ $name }}-coordinator
  labels:
    {{- include "rankwire.labels" (list . "coordinator") | nindent 4 }}
spec:
  selector:
    {{- include "rankwire.generationSelector" (list . "coordinator") | nindent 4 }}
  ports:
    - { name: grpc, port: 7400 }
