TRIPLE := aarch64-linux-gnu
DEBIAN_ARCH := arm64
BPF_TARGET := bpfel
