TRIPLE := sparc64-linux-gnu
DEBIAN_ARCH := sparc64
BPF_TARGET := bpfeb
