#!/bin/bash
# deb.sh VERSION ARCH DEBIAN_ARCH: packs the release binary into build/bpfprof_VERSION_ARCH.deb.
set -euo pipefail
version=$1 root=build/$2/package
rm -rf "$root"
install -D -m 755 "build/$2/bpfprof" "$root/usr/bin/bpfprof"
install -D -m 644 deploy/bpfprof.service "$root/lib/systemd/system/bpfprof.service"
install -D -m 644 deploy/completion.bash "$root/usr/share/bash-completion/completions/bpfprof"
install -D -m 644 deploy/bpfprof.1 "$root/usr/share/man/man1/bpfprof.1"
install -D -m 644 -t "$root/usr/share/doc/bpfprof" README.md
install -D -m 644 -t "$root/usr/share/doc/bpfprof/docs" docs/*
gzip -9n "$root/usr/share/man/man1/bpfprof.1"
install -D -m 644 /dev/stdin "$root/DEBIAN/control" <<CONTROL
Package: bpfprof
Version: $version
Architecture: $3
Maintainer: The bpfprof project
Section: devel
Priority: optional
Suggests: debuginfod, ca-certificates
Description: eBPF continuous profiler
 Gives whole, named stacks from programs as they are deployed, as pprof files,
 flame graphs and tables. The agent's unit is installed but not enabled.
CONTROL
dpkg-deb --root-owner-group --build "$root" "build/bpfprof_${version}_$3.deb"
