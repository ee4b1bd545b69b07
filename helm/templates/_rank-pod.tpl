{{/* A user's container, with what it needs to call its rank. Takes (list $ CONTAINER). What it sets itself wins. */}}
{{- define "rankwire.extraContainer" -}}
{{- $root := first . }}
{{- $container := deepCopy (last .) }}
{{- /* Kubernetes takes only strings here, and --set makes numbers. */}}
{{- range $field := list "command" "args" }}
{{- with get $container $field }}
{{- $words := list }}
{{- range . }}{{ $words = append $words (include "rankwire.text" .) }}{{ end }}
{{- $_ := set $container $field $words }}
{{- end }}
{{- end }}
{{- range $container.env }}
{{- if not (kindIs "invalid" .value) }}{{ $_ := set . "value" (include "rankwire.text" .value) }}{{ end }}
{{- end }}
{{- $given := dict "env" (include "rankwire.indexEnv" $root | fromYamlArray) "volumeMounts" list }}
{{- if not (include "rankwire.isJob" $root) }}
{{- $address := dict "name" "RANKWIRE_ADDRESS" "value" "127.0.0.1:7000" }}
{{- $_ := set $given "env" (concat $given.env (list $address) (include "rankwire.accessEnv" $root | fromYamlArray)) }}
{{- $_ := set $given "volumeMounts" (include "rankwire.tlsMount" $root | fromYamlArray) }}
{{- end }}
{{- range $field, $entries := $given }}
{{- $own := get $container $field | default list }}
{{- $taken := dict }}
{{- range $own }}{{ $_ := set $taken .name true }}{{ end }}
{{- $kept := list }}
{{- range $entries }}{{ if not (hasKey $taken .name) }}{{ $kept = append $kept . }}{{ end }}{{ end }}
{{- $_ := set $container $field (concat $kept $own) }}
{{- end }}
{{- if not $container.image }}
{{- $_ := merge $container (include "rankwire.ownImage" $root | fromYaml) }}
{{- end }}
{{- if not $container.securityContext }}
{{- $_ := set $container "securityContext" (omit ($root.Values.securityContext | default dict) "readOnlyRootFilesystem") }}
{{- end }}
{{- toJson $container }}
{{- end }}

{{- define "rankwire.rankPod" -}}
{{- $isJob := include "rankwire.isJob" . }}
{{- $first := list }}
{{- $beside := list }}
{{- range .Values.extraContainers }}
{{- if eq (toString .restartPolicy) "Always" }}{{ $first = append $first . }}
{{- else }}{{ $beside = append $beside . }}{{ end }}
{{- end }}
{{- $annotations := include "rankwire.scrape" . | fromYaml }}
{{- /* With no port named, Prometheus scrapes each port that the pod declares. */}}
{{- if gt (int .Values.ranksPerProcess) 1 }}{{ $_ := unset $annotations "prometheus.io/port" }}{{ end }}
{{- $_ := set $annotations "kubectl.kubernetes.io/default-container" "rank" }}
{{- $annotations = mergeOverwrite $annotations (.Values.podAnnotations | default dict) }}
{{- $mountPaths := list }}
{{- range .Values.extraVolumeMounts }}{{ $mountPaths = append $mountPaths (clean .mountPath) }}{{ end }}
{{- $hasOwnOutput := and .Values.outputPath (not (has (clean .Values.outputPath) (append $mountPaths "/tmp"))) -}}
metadata:
  labels:
    {{- include "rankwire.generationSelector" (list . "rank") | nindent 4 }}
  {{- include "rankwire.podMetadata" (list . .Values.podLabels $annotations) | indent 2 }}
spec:
  {{- include "rankwire.pod" (list . .Values) | nindent 2 }}
  {{- if $isJob }}
  restartPolicy: Never
  {{- /* The pod's own first process then reaps what an attempt leaves behind. */}}
  shareProcessNamespace: true
  {{- end }}
  {{- range $field := list "schedulerName" "serviceAccountName" "topologySpreadConstraints" }}
  {{- with get $.Values $field }}
  {{ $field }}: {{ toJson . }}
  {{- end }}
  {{- end }}
  {{- if or $first .Values.initContainers (include "rankwire.hasClient" .) }}
  initContainers:
    {{- range concat $first (.Values.initContainers | default list) }}
    - {{ include "rankwire.extraContainer" (list $ .) }}
    {{- end }}
    {{- if include "rankwire.hasClient" . }}
    {{- include "rankwire.clientContainers" . | nindent 4 }}
        {{- /* The last of the client's mounts. */}}
        {{- if $hasOwnOutput }}
        - { name: rankwire-output, mountPath: {{ quote .Values.outputPath }} }
        {{- end }}
    {{- end }}
  {{- end }}
  containers:
    - name: rank
      {{- include "rankwire.ownImage" . | nindent 6 }}
      {{- include "rankwire.container" (list . .Values) | nindent 6 }}
      command:
        - node
        - /app/dist/cli/main.js
        - rank
        {{- if include "rankwire.hasClient" . }}
        {{- include "rankwire.clientCommand" . | nindent 8 }}
        {{- else if $isJob }}
        - {{ include "rankwire.literal" (.Values.programPath | default "/app/program.ts") }}
        {{- range .Values.args }}
        - {{ include "rankwire.literal" . }}
        {{- end }}
        {{- end }}
      {{- with .Values.workingDir }}
      workingDir: {{ quote . }}
      {{- end }}
      {{- with .Values.envFrom }}
      envFrom: {{ toJson . }}
      {{- end }}
      env:
        {{- include "rankwire.indexEnv" . | nindent 8 }}
        - { name: RANKWIRE_COORDINATOR, value: "{{ include "rankwire.name" . }}-coordinator:7400" }
        - { name: RANKWIRE_JOB, value: {{ include "rankwire.ranksName" . }} }
        - { name: RANKWIRE_NODE, valueFrom: { fieldRef: { fieldPath: spec.nodeName } } }
        - { name: RANKWIRE_HOST_NAME, valueFrom: { fieldRef: { fieldPath: metadata.name } } }
        {{- if not $isJob }}
        - { name: RANKWIRE_CLIENT_LISTEN, value: "0.0.0.0:7000" }
        {{- else }}
        {{- include "rankwire.supervisionEnv" . | nindent 8 }}
        {{- end }}
        {{- if .Values.faultTolerant }}
        - { name: RANKWIRE_FAULT_TOLERANT, value: "1" }
        {{- end }}
        {{- include "rankwire.accessEnv" . | nindent 8 }}
        {{- if include "rankwire.hasClient" . }}
        - { name: RANKWIRE_CLIENT_AGENT, value: /.rankwire/socket }
        {{- end }}
        {{- include "rankwire.telemetryEnv" . | indent 8 }}
        {{- include "rankwire.userEnv" (list . "") | indent 8 }}
      {{- if not $isJob }}
      {{- include "rankwire.serving" (list . 7000) | nindent 6 }}
      {{- else if .Values.metrics.enabled }}
      ports:
        {{- include "rankwire.metricsPort" . | indent 8 }}
        {{- range untilStep 1 (int .Values.ranksPerProcess) 1 }}
        - { name: metrics-{{ . }}, containerPort: {{ add 9464 . }} }
        {{- end }}
      {{- end }}
      volumeMounts:
        {{- if not (has "/tmp" $mountPaths) }}
        {{- include "rankwire.tmpMount" . | nindent 8 }}
        {{- end }}
        {{- if include "rankwire.hasClient" . }}
        {{- include "rankwire.agentMount" . | nindent 8 }}
        {{- end }}
        {{- include "rankwire.tlsMount" . | indent 8 }}
        {{- if .Values.program }}
        # Under /app, where it finds the image's packages.
        - { name: rankwire-program, mountPath: /app/program.ts, subPath: program.ts, readOnly: true }
        {{- end }}
        {{- if $hasOwnOutput }}
        - { name: rankwire-output, mountPath: {{ quote .Values.outputPath }} }
        {{- end }}
        {{- range .Values.extraVolumeMounts }}
        - {{ toJson . }}
        {{- end }}
    {{- range $beside }}
    - {{ include "rankwire.extraContainer" (list $ .) }}
    {{- end }}
  volumes:
    {{- include "rankwire.volumes" . | nindent 4 }}
    {{- if include "rankwire.hasClient" . }}
    - { name: rankwire-agent, emptyDir: {} }
    {{- end }}
    {{- if .Values.program }}
    - { name: rankwire-program, configMap: { name: {{ include "rankwire.ranksName" . }} } }
    {{- end }}
    {{- if $hasOwnOutput }}
    - { name: rankwire-output, emptyDir: {} }
    {{- end }}
    {{- range .Values.extraVolumes }}
    - {{ toJson . }}
    {{- end }}
{{- end }}

{{- define "rankwire.ranksMetadata" -}}
name: {{ include "rankwire.ranksName" . }}
labels:
  {{- include "rankwire.labels" (list . "rank") | nindent 2 }}
  {{- include "rankwire.texts" .Values.workloadLabels | indent 2 }}
{{- with .Values.workloadAnnotations }}
annotations:
  {{- include "rankwire.texts" . | trim | nindent 2 }}
{{- end }}
{{- end }}
