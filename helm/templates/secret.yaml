{{- $name := include "rankwire.name" . }}
{{- $kept := (lookup "v1" "Secret" .Release.Namespace (print $name "-rankwire")).data | default dict }}
{{- $token := get $kept "token" | b64dec | default (randAlphaNum 40) }}
{{- $password := get $kept "redis-password" | b64dec | default (randAlphaNum 40) }}
{{- $data := dict }}
{{- if not .Values.token.existingSecret }}{{ $_ := set $data "token" $token }}{{ end }}
{{- if include "rankwire.hasOwnRedis" . }}
{{- $_ := set $data "redis-password" $password }}
{{- $_ := set $data "redis-url" (printf "redis://:%s@%s-redis:6379" $password $name) }}
{{- else if .Values.redis.url }}
{{- $_ := set $data "redis-url" .Values.redis.url }}
{{- end }}
{{- if $data }}
apiVersion: v1
kind: Secret
metadata:
  name: {{ $name }}-rankwire
  labels:
    {{- include "rankwire.labels" (list . "access") | nindent 4 }}
data:
  {{- range $key, $value := $data }}
  {{ $key }}: {{ b64enc $value | quote }}
  {{- end }}
{{- end }}
