#!/bin/bash
# kernel.sh NAME: prints the path of that guest kernel, which it fetches or builds the first time.
# kernel.sh packaged: fetches all that need no build.
set -euo pipefail
here=$(dirname "$(readlink -f "$0")")
# shellcheck source=tools/debian.sh
. "$here/../../tools/debian.sh"

# first_match PACKAGE PATTERN: prints that file, and leaves the many modules behind it packed.
first_match() {
    tar -xO --wildcards --occurrence "$2" < <(dpkg-deb --fsys-tarfile "$1" 2>/dev/null)
}

# from_debian ARCH SUITE PATTERN: the newest match that downloads; an index can list one that is gone.
from_debian() {
    local package
    for package in $(private_apt "$1" "$2" apt-cache pkgnames linux-image- |
        grep -E "^linux-image-$3\$" | sort -rV | head -3); do
        private_apt "$1" "$2" apt-get -qq download "$package" || continue
        first_match "$package"_*.deb './boot/vmlinu*' >kernel.part
        [[ $package != *-cloud-* ]] || first_match "$package"_*.deb '*/brd.ko*' | xz -dcf >ram-disk.ko
        rm "$package"_*.deb
        return
    done
    return 1
}

# Debian 12 has no kernel for sparc64.
build_sparc64() {
    private_apt "$(dpkg --print-architecture)" bookworm apt-get -qq download linux-source-6.1
    dpkg-deb --fsys-tarfile linux-source-6.1_*.deb | tar -xO ./usr/src/linux-source-6.1.tar.xz |
        tar -x -I 'xz -T0'
    unset MAKEFLAGS MAKELEVEL
    local make=(make -s -C linux-source-6.1 ARCH=sparc64 CROSS_COMPILE=sparc64-linux-gnu-)
    "${make[@]}" KCONFIG_ALLCONFIG="$here/sparc64.config" allnoconfig
    # This saves a third of the time. The BPF folder alone has all the types that BTF must hold.
    echo 'ccflags-y += -g' >>linux-source-6.1/kernel/bpf/Makefile
    "${make[@]}" -j"$(nproc)" KCFLAGS="-g0 -O1 -w -pipe" vmlinux
    sparc64-linux-gnu-strip -g -o kernel.part linux-source-6.1/vmlinux
    rm -rf linux-source-6.1*
}

obtain() {
    case $1 in
    x86_64-5.10) from_debian amd64 bullseye '5\.10\.0-[0-9]+-cloud-amd64' ;;
    x86_64-6.1) from_debian amd64 bookworm '6\.1\.0-[0-9]+-cloud-amd64' ;;
    x86_64-6.12) from_debian amd64 bookworm-security '6\.12\.[0-9]+\+deb12-cloud-amd64' ;;
    arm64-5.10) from_debian arm64 bullseye '5\.10\.0-[0-9]+-cloud-arm64' ;;
    arm64-6.1) from_debian arm64 bookworm '6\.1\.0-[0-9]+-cloud-arm64' ;;
    arm64-6.12-16k) from_debian arm64 trixie '6\.12\.[0-9]+\+deb13-arm64-16k' ;;
    s390x-6.12) from_debian s390x trixie '6\.12\.[0-9]+\+deb13-s390x' ;;
    ppc64le-6.12) from_debian ppc64el bookworm-security '6\.12\.[0-9]+\+deb12-powerpc64le-64k' ;;
    riscv64-6.12) from_debian riscv64 trixie '6\.12\.[0-9]+\+deb13-riscv64' ;;
    sparc64-6.1) build_sparc64 ;;
    *) echo "there is no kernel $1" && exit 2 ;;
    esac
    mv kernel.part kernel
}

if [ "$1" = packaged ]; then
    grep -oP '^ +\K\S+(?=\) from_debian)' "$0" | xargs -n 1 "$0"
    exit
fi
mkdir -p "$CACHE/kernels/$1" && cd "$CACHE/kernels/$1"
exec 8>lock && flock 8
[ -e kernel ] || obtain "$1" >&2
echo "$PWD/kernel"
