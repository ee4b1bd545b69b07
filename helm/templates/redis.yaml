{{- if include "rankwire.hasOwnRedis" . }}
{{- $name := include "rankwire.name" . }}
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ $name }}-redis
  labels:
    {{- include "rankwire.labels" (list . "redis") | nindent 4 }}
spec:
  replicas: 1
  strategy: { type: Recreate }
  selector:
    matchLabels:
      {{- include "rankwire.selector" (list . "redis") | nindent 6 }}
  template:
    metadata:
      labels:
        {{- include "rankwire.selector" (list . "redis") | nindent 8 }}
      {{- include "rankwire.podMetadata" (list . dict dict) | indent 6 }}
    spec:
      {{- include "rankwire.pod" (list . .Values.redis) | nindent 6 }}
      containers:
        - name: redis
          image: {{ quote .Values.redis.image }}
          imagePullPolicy: IfNotPresent
          {{- include "rankwire.container" (list . .Values.redis) | nindent 10 }}
          # Fence counters and lock queues mean nothing after their job, so none is saved.
          command: [redis-server, --save, "", --appendonly, "no", --requirepass, $(REDISCLI_AUTH)]
          env:
            - name: REDISCLI_AUTH
              valueFrom:
                secretKeyRef: { name: {{ $name }}-rankwire, key: redis-password }
          ports:
            - { name: redis, containerPort: 6379 }
          readinessProbe: { tcpSocket: { port: redis }, periodSeconds: 2, timeoutSeconds: 10 }
          livenessProbe: { tcpSocket: { port: redis }, timeoutSeconds: 10, failureThreshold: 6 }
---
apiVersion: v1
kind: Service
metadata:
  name: {{ $name }}-redis
  labels:
    {{- include "rankwire.labels" (list . "redis") | nindent 4 }}
spec:
  selector:
    {{- include "rankwire.selector" (list . "redis") | nindent 4 }}
  ports:
    - { name: redis, port: 6379 }
{{- end }}
