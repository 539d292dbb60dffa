#!/bin/bash
# deps.sh GOAL...: installs the Debian 12 packages that those goals of the Makefile need.
set -euo pipefail
goals=" $* "
packages=(
    make gcc libc6-dev clang llvm libbpf-dev libelf-dev libdw-dev libiberty-dev libprotobuf-c-dev
    protobuf-c-compiler zlib1g-dev liblzma-dev libzstd-dev libevent-dev libssl-dev libjansson-dev
    libdeflate-dev ca-certificates
)
if [[ $goals =~ test|bench|fuzz ]]; then
    packages+=(
        libcmocka-dev python3-pytest python3-selenium chromium chromium-driver fonts-dejavu-core tmux
        g++ lld musl-tools libc6-dev-i386 lib32gcc-12-dev libc6-dbg golang-go dwz debuginfod elfutils
        bpftool sqlite3 xz-utils iproute2 openssl procps libclang-rt-dev
    )
    command -v rustc >/dev/null || packages+=(rustc)
    command -v node >/dev/null || packages+=(nodejs)
    command -v javac >/dev/null || packages+=(default-jdk-headless)
fi
[[ ! $goals =~ bench ]] || packages+=(linux-perf python3-dbg time redis-server redis-tools)
[[ ! $goals =~ lint ]] || packages+=(clang-format clang-tidy shellcheck flake8 node-typescript)
if [[ $goals =~ release|deb|image|test-vm ]]; then
    packages+=(
        gcc-{aarch64,s390x,sparc64,powerpc64le,riscv64}-linux-gnu dpkg-dev m4 flex bison
        libc6-dev-{arm64,s390x,sparc64,ppc64el,riscv64}-cross pkg-config
    )
fi
[[ ! $goals =~ test-vm ]] || packages+=(qemu-system-{x86,arm,misc,ppc,sparc} cpio bc pahole)

export DEBIAN_FRONTEND=noninteractive
apt-get -qq -o Acquire::Retries=3 update
apt-get -qq -o Acquire::Retries=3 install -y --no-install-recommends "${packages[@]}" >/dev/null
