TRIPLE := x86_64-linux-gnu
DEBIAN_ARCH := amd64
BPF_TARGET := bpfel
