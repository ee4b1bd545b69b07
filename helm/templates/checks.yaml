{{- /* Values that contradict each other. A schema could refuse them too, but not in words that say why. */}}
{{- with .Values }}
{{- $program := .program | default "" }}
{{- if and .program .programPath }}{{ fail "set program or programPath, not both" }}{{ end }}
{{- $client := .client | default dict }}
{{- if $client.command }}
{{- if or .program .programPath }}{{ fail "set a program or client.command, not both" }}{{ end }}
{{- if .args }}{{ fail "args is for a TypeScript program: set client.args" }}{{ end }}
{{- if gt (int .ranksPerProcess) 1 }}{{ fail "a client's rank has a pod to itself: drop ranksPerProcess" }}{{ end }}
{{- else if or $client.image $client.args }}
{{- fail "client.image and client.args need client.command: the image's entrypoint is not used" }}
{{- end }}
{{- if gt (len $program) 500000 }}
{{- fail "program is over 500,000 bytes, and Helm could not store the release: put it in the image and set programPath" }}
{{- end }}
{{- if not (include "rankwire.isJob" $) }}
{{- if gt (int .ranksPerProcess) 1 }}{{ fail "ranksPerProcess needs a program: set program or programPath" }}{{ end }}
{{- range $name := list "args" "restarts" "activeDeadlineSeconds" "ttlSecondsAfterFinished" "outputPath" }}
{{- if get $.Values $name }}{{ fail (printf "%s needs a program: set program or programPath" $name) }}{{ end }}
{{- end }}
{{- end }}
{{- if regexMatch "^[-\\w./]+\\.[cm]?[jt]s$" $program }}
{{- fail "program is a file's text, not its name: use --set-file program=FILE, or programPath for a file in the image" }}
{{- end }}
{{- /* The schema would print the URL, and its password with it. */}}
{{- if and .redis.url (not (regexMatch "^rediss?([+](sentinel|cluster))?://" (toString .redis.url))) }}
{{- fail "redis.url must begin with redis://, redis+sentinel:// or redis+cluster://, or with rediss for TLS" }}
{{- end }}
{{- if and .redis.url .redis.existingSecret }}{{ fail "set redis.url or redis.existingSecret, not both" }}{{ end }}
{{- if and .jaeger.enabled .otlp.endpoint }}{{ fail "set jaeger.enabled or otlp.endpoint, not both" }}{{ end }}
{{- if and .otlp.hostPort (or .jaeger.enabled .otlp.endpoint) }}{{ fail "set only one of jaeger.enabled, otlp.endpoint and otlp.hostPort" }}{{ end }}
{{- if and (.metrics.podMonitor | default dict).enabled (not .metrics.enabled) }}{{ fail "metrics.podMonitor needs metrics.enabled" }}{{ end }}
{{- if and .faultTolerant (include "rankwire.userEnv" (list $ "^RANKWIRE_FAULT_TOLERANT$")) }}
{{- fail "set faultTolerant or env.RANKWIRE_FAULT_TOLERANT, not both" }}
{{- end }}
{{- if and .tls.mutual (not .tls.existingSecret) }}{{ fail "tls.mutual needs tls.existingSecret" }}{{ end }}
{{- range $name := list "podLabels" "commonPodLabels" "workloadLabels" }}
{{- range $key, $_ := get $.Values $name | default dict }}
{{- if regexMatch "^(app\\.kubernetes\\.io/(name|instance|component|version|managed-by)|rankwire/(generation|shard))$" $key }}
{{- fail (printf "%s: the chart sets %s itself" $name $key) }}
{{- end }}
{{- end }}
{{- end }}
{{- end }}
