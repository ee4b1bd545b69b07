{{/* What the specs of all pods share. Takes (list $ VALUES), where VALUES may hold a placement of its own. */}}
{{- define "rankwire.pod" -}}
{{- $all := (first .).Values }}
{{- $own := last . -}}
# Links would put variables such as RANKWIRE_COORDINATOR_PORT among the settings.
enableServiceLinks: false
automountServiceAccountToken: {{ not (empty $own.serviceAccountName) }}
terminationGracePeriodSeconds: {{ int $all.terminationGracePeriodSeconds }}
securityContext: {{ toJson $all.podSecurityContext }}
{{- with $all.imagePullSecrets }}
imagePullSecrets: {{ toJson . }}
{{- end }}
{{- with $all.priorityClassName }}
priorityClassName: {{ quote . }}
{{- end }}
{{- with $own.nodeSelector | default $all.nodeSelector }}
nodeSelector:
  {{- include "rankwire.texts" . | trim | nindent 2 }}
{{- end }}
{{- with $own.tolerations | default $all.tolerations }}
tolerations: {{ toJson . }}
{{- end }}
{{- with $own.affinity }}
affinity: {{ toJson . }}
{{- end }}
{{- end }}

{{/* What all containers share. Takes (list $ VALUES), where VALUES holds the resources. */}}
{{- define "rankwire.container" -}}
securityContext: {{ toJson (first .).Values.securityContext }}
resources: {{ toJson ((last .).resources | default dict) }}
terminationMessagePolicy: FallbackToLogsOnError
{{- end }}

{{- define "rankwire.ownImage" -}}
image: {{ include "rankwire.image" . | quote }}
imagePullPolicy: {{ .Values.image.pullPolicy }}
{{- end }}

{{- define "rankwire.volumes" -}}
- { name: rankwire-tmp, emptyDir: {} }
{{- with .Values.tls.existingSecret }}
- name: rankwire-tls
  secret:
    secretName: {{ quote . }}
    # Named, so that a missing key is reported by name.
    items: [{ key: tls.crt, path: tls.crt }, { key: tls.key, path: tls.key }, { key: ca.crt, path: ca.crt }]
{{- end }}
{{- end }}

{{- define "rankwire.tmpMount" -}}
- { name: rankwire-tmp, mountPath: /tmp }
{{- end }}

{{- define "rankwire.tlsMount" -}}
{{- if .Values.tls.existingSecret }}
- { name: rankwire-tls, mountPath: /etc/rankwire/tls, readOnly: true }
{{- end }}
{{- end }}

{{- define "rankwire.metricsPort" -}}
{{- if .Values.metrics.enabled }}
- { name: metrics, containerPort: 9464 }
{{- end }}
{{- end }}

{{/* The port and probes of a gRPC service. Takes (list $ PORT). The kubelet's own gRPC probe cannot speak TLS. */}}
{{- define "rankwire.serving" -}}
{{- $root := first . }}
{{- $port := last . -}}
ports:
  - { name: grpc, containerPort: {{ $port }} }
  {{- include "rankwire.metricsPort" $root | indent 2 }}
startupProbe: { tcpSocket: { port: grpc }, periodSeconds: 1, failureThreshold: 300 }
{{- if $root.Values.tls.existingSecret }}
readinessProbe:
  {{- /* A rank, and a shard whose Redis is away, can listen and not be ready. */}}
  {{- if has $port (list 7000 7401) }}
  exec:
    command: [node, -e, {{ $root.Files.Get "files/tls-probe.cjs" | quote }}, "{{ $port }}"]
  {{- else }}
  tcpSocket: { port: grpc }
  {{- end }}
  periodSeconds: 5
  timeoutSeconds: 10
livenessProbe: { tcpSocket: { port: grpc }, timeoutSeconds: 10, failureThreshold: 6 }
{{- else }}
readinessProbe: { grpc: { port: {{ $port }} }, periodSeconds: 2, timeoutSeconds: 10 }
livenessProbe: { grpc: { port: {{ $port }}, service: liveness }, timeoutSeconds: 10, failureThreshold: 6 }
{{- end }}
{{- end }}
