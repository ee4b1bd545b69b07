{{/* A value as its user wrote it. Go would print 1000000 as 1e+06. */}}
{{- define "rankwire.text" -}}
{{ if kindIs "string" . }}{{ . }}{{ else }}{{ toJson . }}{{ end }}
{{- end }}

{{/* A quoted argument or variable that arrives unchanged. Kubernetes expands $(NAME), and Helm drops "<no value>". */}}
{{- define "rankwire.literal" -}}
{{ include "rankwire.text" . | replace "$" "$$" | quote | replace "<" "\\u003c" }}
{{- end }}

{{/* Labels, annotations or a node selector. Kubernetes takes only strings, and --set makes numbers. */}}
{{- define "rankwire.texts" -}}
{{- range $key, $value := . }}
{{ quote $key }}: {{ include "rankwire.text" $value | quote | replace "<" "\\u003c" }}
{{- end }}
{{- end }}
