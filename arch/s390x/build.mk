TRIPLE := s390x-linux-gnu
DEBIAN_ARCH := s390x
BPF_TARGET := bpfeb
