{{- $secrets := dict "token" .Values.server.tokenSecret "push-token" .Values.push.tokenSecret "push-basic" .Values.push.basicSecret -}}
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: {{ .Release.Name }}
  namespace: {{ .Release.Namespace }}
spec:
  selector:
    matchLabels:
      app.kubernetes.io/name: bpfprof
      app.kubernetes.io/instance: {{ .Release.Name }}
  template:
    metadata:
      labels:
        app.kubernetes.io/name: bpfprof
        app.kubernetes.io/instance: {{ .Release.Name }}
    spec:
      serviceAccountName: {{ .Release.Name }}
      hostPID: true
      nodeSelector: {{ toJson .Values.nodeSelector }}
      tolerations: {{ toJson .Values.tolerations }}
      imagePullSecrets: {{ toJson .Values.image.pullSecrets }}
      containers:
        - name: agent
          image: {{ .Values.image.registry }}/{{ .Values.image.repository }}:{{ .Values.image.tag | default .Chart.AppVersion }}
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          args:
            - agent
            - --dir=/store
            - --listen=:{{ .Values.server.port }}
            {{- $flags := dict "frequency" .Values.frequency "interval" .Values.interval "retain" .Values.store.retain "retain-size" .Values.store.retainSize "push" .Values.push.url "push-tenant" .Values.push.tenant "pod-labels" (join "," .Values.podLabels) "namespaces" (join "," .Values.namespaces) "exclude-namespaces" (join "," .Values.excludeNamespaces) }}
            {{- range $flag, $value := $flags }}{{ if $value }}
            - {{ printf "--%s=%v" $flag $value | quote }}
            {{- end }}{{ end }}
            {{- range $use, $secret := $secrets }}{{ if $secret }}
            - --{{ $use }}-file=/secrets/{{ $use }}/{{ trimPrefix "push-" $use }}
            {{- end }}{{ end }}
            {{- range .Values.extraArgs }}
            - {{ quote . }}
            {{- end }}
          env:
            - name: BPFPROF_NODE
              valueFrom: {fieldRef: {fieldPath: spec.nodeName}}
          ports:
            - {name: http, containerPort: {{ .Values.server.port }}}
          readinessProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 5
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 30
            timeoutSeconds: 10
          resources: {{ toJson .Values.resources }}
          securityContext:
            runAsUser: 0
            privileged: false
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            seccompProfile: {type: RuntimeDefault}
            # The default profile forbids reading other containers' entries in /proc.
            appArmorProfile: {type: Unconfined}
            capabilities:
              drop: [ALL]
              add: {{ toJson .Values.capabilities }}
          volumeMounts:
            - {name: store, mountPath: /store}
            - {name: container-names, mountPath: /var/log/containers, readOnly: true}
            {{- range $use, $secret := $secrets }}{{ if $secret }}
            - {name: {{ $use }}, mountPath: /secrets/{{ $use }}, readOnly: true}
            {{- end }}{{ end }}
      volumes:
        - name: store
          {{- if .Values.store.hostPath }}
          hostPath: {path: {{ .Values.store.hostPath }}, type: DirectoryOrCreate}
          {{- else }}
          emptyDir: {}
          {{- end }}
        # It holds only links, whose names tell each container's pod when the API cannot.
        - name: container-names
          hostPath: {path: /var/log/containers, type: DirectoryOrCreate}
        {{- range $use, $secret := $secrets }}{{ if $secret }}
        - {name: {{ $use }}, secret: {secretName: {{ $secret }}}}
        {{- end }}{{ end }}
