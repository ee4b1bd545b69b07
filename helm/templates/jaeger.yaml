{{- if .Values.jaeger.enabled }}
{{- $name := include "rankwire.name" . }}
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ $name }}-jaeger
  labels:
    {{- include "rankwire.labels" (list . "jaeger") | nindent 4 }}
spec:
  replicas: 1
  selector:
    matchLabels:
      {{- include "rankwire.selector" (list . "jaeger") | nindent 6 }}
  template:
    metadata:
      labels:
        {{- include "rankwire.selector" (list . "jaeger") | nindent 8 }}
      {{- include "rankwire.podMetadata" (list . dict dict) | indent 6 }}
    spec:
      {{- include "rankwire.pod" (list . .Values.jaeger) | nindent 6 }}
      containers:
        - name: jaeger
          image: {{ quote .Values.jaeger.image }}
          imagePullPolicy: IfNotPresent
          {{- include "rankwire.container" (list . .Values.jaeger) | nindent 10 }}
          {{- with .Values.jaeger.command }}
          command: {{ toJson . }}
          {{- end }}
          env:
            - { name: JAEGER_LISTEN_HOST, value: 0.0.0.0 }
          ports:
            - { name: page, containerPort: 16686 }
          readinessProbe: { httpGet: { port: page }, periodSeconds: 2, timeoutSeconds: 10 }
          volumeMounts:
            {{- include "rankwire.tmpMount" . | nindent 12 }}
      volumes:
        - { name: rankwire-tmp, emptyDir: {} }
---
apiVersion: v1
kind: Service
metadata:
  name: {{ $name }}-jaeger
  labels:
    {{- include "rankwire.labels" (list . "jaeger") | nindent 4 }}
spec:
  selector:
    {{- include "rankwire.selector" (list . "jaeger") | nindent 4 }}
  ports:
    - { name: page, port: 16686 }
    - { name: otlp-grpc, port: 4317 }
    - { name: otlp-http, port: 4318 }
    - { name: zipkin, port: 9411 }
{{- end }}
