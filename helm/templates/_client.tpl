{{/*
A client as the program. The rank runs `--exec` as on any machine, and an agent in the client's container starts the
command for it. So the Job sees only the rank's container, whose exit code, log and restarts are the client's too.
*/}}
{{- define "rankwire.hasClient" -}}
{{ if (.Values.client | default dict).command }}true{{ end }}
{{- end }}

{{/* What follows `rankwire rank`. */}}
{{- define "rankwire.clientCommand" -}}
- --exec
- --
{{- range concat .Values.client.command (.Values.client.args | default list) }}
- {{ include "rankwire.literal" . }}
{{- end }}
{{- end }}

{{- define "rankwire.agentMount" -}}
- { name: rankwire-agent, mountPath: /.rankwire }
{{- end }}

{{/* The first copies the agent out of our image. The second is a sidecar, so that the pod ends with the rank. */}}
{{- define "rankwire.clientContainers" -}}
{{- $client := .Values.client -}}
- name: client-agent
  {{- include "rankwire.ownImage" . | nindent 2 }}
  {{- include "rankwire.container" (list . .Values) | nindent 2 }}
  command: [node, /app/dist/cli/exec/stage-main.js, /.rankwire]
  volumeMounts:
    {{- include "rankwire.agentMount" . | nindent 4 }}
- name: client
  restartPolicy: Always
  image: {{ $client.image | default (include "rankwire.image" .) | quote }}
  imagePullPolicy: {{ $client.pullPolicy | default .Values.image.pullPolicy }}
  securityContext: {{ omit (.Values.securityContext | default dict) "readOnlyRootFilesystem" | toJson }}
  resources: {{ $client.resources | default dict | toJson }}
  command: [/.rankwire/ld.so, --library-path, /.rankwire/lib, /.rankwire/node, /.rankwire/agent-main.js, /.rankwire/socket]
  {{- range $field := list "workingDir" "envFrom" }}
  {{- with get $.Values $field }}
  {{ $field }}: {{ toJson . }}
  {{- end }}
  {{- end }}
  env:
    {{- include "rankwire.accessEnv" . | nindent 4 }}
    {{- include "rankwire.telemetryEnv" . | indent 4 }}
    {{- include "rankwire.userEnv" (list . "") | indent 4 }}
  volumeMounts:
    {{- include "rankwire.agentMount" . | nindent 4 }}
    {{- include "rankwire.tlsMount" . | indent 4 }}
    {{- range .Values.extraVolumeMounts }}
    - {{ toJson . }}
    {{- end }}
{{- end }}
