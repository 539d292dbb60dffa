# Parca scrapes each agent back to back. It keeps no labels of samples: see docs/agent.md.
object_storage:
  bucket: {type: FILESYSTEM, config: {directory: ./data}}
scrape_configs:
  - job_name: bpfprof
    scrape_interval: 10s
    kubernetes_sd_configs:
      - role: pod
        selectors: [{role: pod, label: app.kubernetes.io/name=bpfprof}]
    profiling_config:
      pprof_config:
        process_cpu: {enabled: true, delta: true, path: /debug/pprof/profile}
        memory: {enabled: false}
        block: {enabled: false}
        goroutine: {enabled: false}
        mutex: {enabled: false}
