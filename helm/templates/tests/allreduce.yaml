{{- $name := include "rankwire.name" . }}
apiVersion: v1
kind: Pod
metadata:
  name: {{ $name }}-test
  labels:
    {{- include "rankwire.labels" (list . "test") | nindent 4 }}
    {{- include "rankwire.texts" .Values.commonPodLabels | indent 4 }}
  annotations:
    {{- include "rankwire.texts" .Values.commonPodAnnotations | indent 4 }}
    helm.sh/hook: test
    # Uninstall does not remove a hook, so Helm shows its log and removes it at once.
    helm.sh/hook-output-log-policy: hook-succeeded,hook-failed
    helm.sh/hook-delete-policy: before-hook-creation,hook-succeeded,hook-failed
spec:
  {{- include "rankwire.pod" (list . dict) | nindent 2 }}
  restartPolicy: Never
  containers:
    - name: allreduce
      {{- include "rankwire.ownImage" . | nindent 6 }}
      {{- include "rankwire.container" (list . .Values.coordinator) | nindent 6 }}
      workingDir: /app
      {{- if include "rankwire.isJob" . }}
      command: [node, -e, {{ .Files.Get "files/test-job.cjs" | include "rankwire.literal" }}]
      {{- else }}
      command: [node, -e, {{ .Files.Get "files/test-ranks.cjs" | include "rankwire.literal" }}, {{ $name }}-rank, "{{ int .Values.ranks }}"]
      {{- end }}
      env:
        - { name: RANKWIRE_COORDINATOR, value: "{{ $name }}-coordinator:7400" }
        - { name: SHARDS, value: "{{ int .Values.window.replicas }}" }
        {{- include "rankwire.accessEnv" . | nindent 8 }}
      volumeMounts:
        {{- include "rankwire.tmpMount" . | nindent 8 }}
        {{- include "rankwire.tlsMount" . | indent 8 }}
  volumes:
    {{- include "rankwire.volumes" . | nindent 4 }}
