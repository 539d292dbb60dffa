image:
  registry: localhost  # where you pushed the result of `make image`
  repository: bpfprof
  tag: ""  # the chart's appVersion
  pullPolicy: IfNotPresent
  pullSecrets: []

frequency: 19
interval: 10s
podLabels: [app, app.kubernetes.io/name]  # of profiled pods, to add to their samples
namespaces: []  # only these; * and ? match
excludeNamespaces: []
extraArgs: []

store:
  hostPath: /var/lib/bpfprof  # empty keeps the history only as long as the pod
  retain: 7d
  retainSize: 1G

server:
  port: 7171
  # Any pod that can reach the port can read the profiles, unless this names a secret with the key "token".
  tokenSecret: ""

push:
  url: ""  # of Pyroscope
  tenant: ""
  basicSecret: ""  # with the key "basic": USER:PASSWORD
  tokenSecret: ""  # with the key "token"

# Add SYS_ADMIN where kernel.perf_event_paranoid is 3 or more and the kernel then refuses PERFMON.
capabilities: [BPF, PERFMON, SYS_PTRACE, CHECKPOINT_RESTORE, DAC_READ_SEARCH, SYSLOG]

resources:
  requests: {cpu: 10m, memory: 64Mi}
  limits: {cpu: 500m, memory: 512Mi}
nodeSelector: {kubernetes.io/os: linux}
tolerations: [{operator: Exists}]
