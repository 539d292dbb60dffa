# helm install bpfprof deploy/chart -f deploy/pyroscope-values.yaml
push:
  url: http://pyroscope.monitoring.svc:4040
  # For a hosted server: kubectl create secret generic pyroscope --from-literal=basic=USER:TOKEN
  # basicSecret: pyroscope
extraArgs: [--label=cluster=production]
