apiVersion: v2
name: bpfprof
description: An eBPF continuous profiler on every node
version: 0.1.0
appVersion: 0.1.0
