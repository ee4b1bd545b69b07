{{/* What every name begins with. A release's name may be too long for that, hold a dot or begin with a digit. */}}
{{- define "rankwire.name" -}}
{{- if regexMatch "^[a-z][-a-z0-9]{0,35}$" .Release.Name -}}
{{ .Release.Name }}
{{- else -}}
r{{ .Release.Name | replace "." "-" | trunc 28 }}-{{ .Release.Name | sha256sum | trunc 6 }}
{{- end -}}
{{- end }}

{{/*
Ranks and window replicas carry this in their names, so an upgrade replaces them all at once. A Job's pods cannot
be changed, and a rolling update would wait for ever for a new rank whose peers are still the old ones.
*/}}
{{- define "rankwire.generation" -}}
{{ list .Chart.Version .Chart.AppVersion (omit .Values "networkPolicy" "global") | toJson | sha256sum | trunc 8 }}
{{- end }}

{{- define "rankwire.ranksName" -}}
{{ include "rankwire.name" . }}-rank-{{ include "rankwire.generation" . }}
{{- end }}

{{- define "rankwire.windowsName" -}}
{{ include "rankwire.name" . }}-window-{{ include "rankwire.generation" . }}
{{- end }}

{{- define "rankwire.image" -}}
{{ .Values.image.repository }}:{{ include "rankwire.text" (.Values.image.tag | default .Chart.AppVersion) }}
{{- end }}

{{- define "rankwire.isJob" -}}
{{ if or .Values.program .Values.programPath (include "rankwire.hasClient" .) }}true{{ end }}
{{- end }}

{{- define "rankwire.rankPodCount" -}}
{{ divf .Values.ranks .Values.ranksPerProcess | ceil | int }}
{{- end }}

{{- define "rankwire.hasOwnRedis" -}}
{{ if and .Values.window.replicas (not (or .Values.redis.url .Values.redis.existingSecret)) }}true{{ end }}
{{- end }}

{{/* These three take (list $ COMPONENT). */}}
{{- define "rankwire.selector" -}}
app.kubernetes.io/name: rankwire
app.kubernetes.io/instance: {{ (first .).Release.Name | quote }}
app.kubernetes.io/component: {{ last . }}
{{- end }}

{{- define "rankwire.generationSelector" -}}
{{ include "rankwire.selector" . }}
rankwire/generation: {{ include "rankwire.generation" (first .) | quote }}
{{- end }}

{{- define "rankwire.labels" -}}
{{ include "rankwire.selector" . }}
app.kubernetes.io/version: {{ (first .).Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ (first .).Release.Service }}
{{- end }}
