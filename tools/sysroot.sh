#!/bin/bash
# sysroot.sh TRIPLE DEBIAN_ARCH FOLDER: fills FOLDER with the static libraries that bpfprof links.
set -euo pipefail
# shellcheck source=tools/debian.sh
. "$(dirname "$0")/debian.sh"
triple=$1 debian_arch=$2 sysroot=$3
prefix=$sysroot/usr work=$sysroot/work
unset MAKEFLAGS MAKELEVEL CFLAGS CPPFLAGS LDFLAGS CC ARCH
make=(make -s -j"$(nproc)")
flags="-O2 -w -fPIC -ffunction-sections -fdata-sections"

unpack_packages() {
    private_apt "$debian_arch" bookworm apt-get -qq download libbpf-dev libelf-dev libdw-dev \
        libiberty-dev libprotobuf-c-dev zlib1g-dev liblzma-dev libzstd-dev libevent-dev \
        libssl-dev libjansson-dev libdeflate-dev
    for package in *.deb; do dpkg-deb -x "$package" "$sysroot"; done
}

configure() {
    ./configure -q --host="$triple" --prefix="$prefix" --disable-shared \
        --disable-dependency-tracking CFLAGS="$flags" CPPFLAGS="-I$prefix/include" \
        LDFLAGS="-L$prefix/lib" "$@"
}

build_zlib() {
    CHOST=$triple CFLAGS=$flags ./configure --static
    "${make[@]}" libz.a
    cp libz.a "$prefix/lib" && cp zconf.h zlib.h "$prefix/include"
}

build_libdeflate() {
    # shellcheck disable=SC2086
    "$triple-gcc" $flags -I. -c lib/{adler32,deflate_decompress,utils,zlib_decompress}.c
    "$triple-ar" rcs "$prefix/lib/libdeflate.a" ./*.o
    cp libdeflate.h "$prefix/include"
}

build_elfutils() {
    configure --disable-{debuginfod,libdebuginfod,nls,demangler} --without-{bzlib,lzma,zstd}
    for part in lib:libeu.a libelf:libelf.a libcpu:libcpu.a backends:libebl_backends.a \
        libebl:libebl.a libdwelf:libdwelf.a libdwfl:libdwfl.a libdw:libdw.a; do
        "${make[@]}" -C "${part%:*}" "${part#*:}"
    done
    cp libelf/libelf.a libdw/libdw.a "$prefix/lib"
    cp libelf/{libelf,gelf}.h libdw/dwarf.h "$prefix/include"
    cp libdw/libdw.h libdwelf/libdwelf.h "$prefix/include/elfutils"
}

build_libbpf() {
    "${make[@]}" -C src CC="$triple-gcc" AR="$triple-ar" BUILD_STATIC_ONLY=1 NO_PKG_CONFIG=1 \
        PREFIX="$prefix" LIBDIR="$prefix/lib" CFLAGS="$flags -I$prefix/include" install
}

build_libiberty() {
    cd libiberty && configure
    "${make[@]}" {cp-demangle,rust-demangle,safe-ctype}.o
    "$triple-ar" rcs "$prefix/lib/libiberty.a" ./*.o
    cp ../include/{demangle,libiberty,ansidecl}.h "$prefix/include/libiberty"
}

build_protobuf-c() {
    # shellcheck disable=SC2086,SC2046
    "$triple-gcc" $flags -c protobuf-c/protobuf-c.c \
        $("$triple-gcc" -dM -E - </dev/null | sed -n 's/.* __BYTE_ORDER__ __ORDER_BIG.*/-DWORDS_BIGENDIAN/p')
    "$triple-ar" rcs "$prefix/lib/libprotobuf-c.a" protobuf-c.o
    cp protobuf-c/protobuf-c.h "$prefix/include/protobuf-c"
}

build_xz-utils() {
    [ -e configure ] || autoreconf -fi
    configure --disable-{encoders,threads,nls}
    "${make[@]}" -C src/liblzma install
}

build_libzstd() {
    "${make[@]}" -C lib libzstd.a CC="$triple-gcc" AR="$triple-ar" CFLAGS="$flags" \
        ZSTD_LIB_COMPRESSION=0 ZSTD_LIB_DICTBUILDER=0 ZSTD_LIB_DEPRECATED=0 ZSTD_LEGACY_SUPPORT=0
    cp lib/libzstd.a "$prefix/lib" && cp lib/zstd{,_errors}.h "$prefix/include"
}

build_jansson() {
    [ -e configure ] || autoreconf -fi
    configure
    "${make[@]}" -C src install
}

# Without what a TLS server and client of today never use, which halves the time.
build_openssl() {
    ./Configure linux-generic64 --cross-compile-prefix="$triple-" --prefix="$prefix" --libdir=lib \
        --openssldir=/usr/lib/ssl -O1 -w -ffunction-sections no-{shared,module,dso,engine,asm,tests} \
        no-{legacy,async,cmp,cms,ct,ts,ocsp,srp,srtp,dtls,comp,psk,dsa,ec2m,ui-console,filenames} \
        no-{aria,bf,blake2,camellia,cast,idea,md4,mdc2,rc2,rc4,rmd160,seed,siphash,siv,sm2,sm3,sm4,whirlpool}
    "${make[@]}" build_libs
    "${make[@]}" install_dev
}

build_libevent() {
    autoreconf -fi
    PKG_CONFIG_LIBDIR=$prefix/lib/pkgconfig configure --disable-{samples,libevent-regress,debug-mode}
    "${make[@]}" install
}

build_from_source() {
    local sources=(
        zlib libdeflate elfutils libbpf libiberty protobuf-c xz-utils libzstd jansson openssl libevent
    )
    mkdir -p "$prefix"/{lib,include/{elfutils,libiberty,protobuf-c}}
    private_apt "$(dpkg --print-architecture)" bookworm apt-get -qq source "${sources[@]}"
    for source in "${sources[@]}"; do
        (
            cd "$source"-[0-9]*/
            "build_$source"
        )
    done
}

rm -rf "$sysroot" && mkdir -p "$work" && cd "$work"
echo "Preparing the libraries for $triple in $sysroot"
trap 'tail -n 40 "$sysroot/log" >&3' EXIT
exec 3>&2 >"$sysroot/log" 2>&1
case $debian_arch in
sparc64 | riscv64) build_from_source ;; # Debian 12 has no packages for these
*) unpack_packages ;;
esac
trap - EXIT
cd "$sysroot" && rm -rf "$work" && touch ready
