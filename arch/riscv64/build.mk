TRIPLE := riscv64-linux-gnu
DEBIAN_ARCH := riscv64
BPF_TARGET := bpfel
