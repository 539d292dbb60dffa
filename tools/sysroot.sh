#!/bin/bash
# sysroot.sh TRIPLE DEBIAN_ARCH FOLDER: fills FOLDER with the static libraries that bpfprof links.
set -euo pipefail
# shellcheck source=tools/debian.sh
. "$(dirname "$0")/debian.sh"
triple=$1 debian_arch=$2 sysroot=$3
prefix=$sysroot/usr work=$sysroot/work
unset MAKEFLAGS MAKELEVEL CFLAGS CPPFLAGS LDFLAGS CC ARCH
make=(make -s -j"$(nproc)")
flags=(-O2 -w -pipe -ffunction-sections -fdata-sections)

unpack_packages() {
    private_apt "$debian_arch" bookworm apt-get -qq download libbpf-dev libelf-dev libdw-dev \
        libiberty-dev libprotobuf-c-dev zlib1g-dev liblzma-dev libzstd-dev libevent-dev \
        libssl-dev libjansson-dev libdeflate-dev
    for package in *.deb; do dpkg-deb -x "$package" "$sysroot"; done
}

configure() {
    ./configure -q --host="$triple" --prefix="$prefix" --disable-shared \
        --disable-dependency-tracking CFLAGS="${flags[*]}" CPPFLAGS="-I$prefix/include" \
        LDFLAGS="-L$prefix/lib" "$@"
}

# archive NAME FLAG... SOURCE.c...: for libraries whose configure takes longer than their code.
archive() {
    local name=$1 sources=() options=()
    shift
    for word; do
        if [[ $word == *.c ]]; then sources+=("$word"); else options+=("$word"); fi
    done
    rm -f ./*.o
    printf '%s\n' "${sources[@]}" |
        xargs -n 2 -P "$(nproc)" "$triple-gcc" "${flags[@]}" -I"$prefix/include" "${options[@]}" -c
    "$triple-ar" rcs "$prefix/lib/lib$name.a" ./*.o
}

build_zlib() {
    CHOST=$triple CFLAGS="${flags[*]}" ./configure --static
    "${make[@]}" libz.a
    cp libz.a "$prefix/lib" && cp zconf.h zlib.h "$prefix/include"
}

build_libdeflate() {
    archive deflate -I. lib/{adler32,deflate_decompress,utils,zlib_decompress}.c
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
        PREFIX="$prefix" LIBDIR="$prefix/lib" CFLAGS="${flags[*]} -I$prefix/include" install
}

build_libiberty() {
    archive iberty -Iinclude -DHAVE_{ALLOCA,LIMITS,STDLIB,STRING}_H \
        libiberty/{cp-demangle,rust-demangle,safe-ctype}.c
    cp include/{demangle,libiberty,ansidecl}.h "$prefix/include/libiberty"
}

build_protobuf-c() {
    local order=-UWORDS_BIGENDIAN
    [ "$debian_arch" != sparc64 ] || order=-DWORDS_BIGENDIAN
    archive protobuf-c "$order" protobuf-c/protobuf-c.c
    cp protobuf-c/protobuf-c.h "$prefix/include/protobuf-c"
}

build_xz-utils() {
    configure --disable-{encoders,threads,nls}
    "${make[@]}" -C src/liblzma install
}

build_libzstd() {
    "${make[@]}" -C lib libzstd.a CC="$triple-gcc" AR="$triple-ar" CFLAGS="${flags[*]}" \
        ZSTD_LIB_COMPRESSION=0 ZSTD_LIB_DICTBUILDER=0 ZSTD_LIB_DEPRECATED=0 ZSTD_LEGACY_SUPPORT=0
    cp lib/libzstd.a "$prefix/lib" && cp lib/zstd{,_errors}.h "$prefix/include"
}

# The host's configuration of this and of libevent holds for any 64-bit Linux with the same glibc.
build_jansson() {
    cp src/jansson.h /usr/include/jansson_config.h "$prefix/include"
    : >src/jansson_private_config.h
    archive jansson -DHAVE_{STDINT,UNISTD,FCNTL,SYS_TYPES,SYS_STAT}_H \
        -DHAVE_{OPEN,READ,CLOSE,ATOMIC_BUILTINS} -DUSE_URANDOM src/*.c
}

# Without what a TLS server and client of today never use, which halves the time.
build_openssl() {
    ./Configure linux-generic64 --cross-compile-prefix="$triple-" --prefix="$prefix" --libdir=lib \
        --openssldir=/usr/lib/ssl -O1 -w -pipe -ffunction-sections \
        no-{shared,module,dso,engine,asm,tests,makedepend,deprecated,des,ocb,cmac,scrypt} \
        no-{legacy,async,cmp,cms,ct,ts,ocsp,srp,srtp,dtls,comp,psk,dsa,ec2m,ui-console,filenames} \
        no-{aria,bf,blake2,camellia,cast,idea,md4,mdc2,rc2,rc4,rmd160,seed,siphash,siv,sm2,sm3,sm4,whirlpool}
    "${make[@]}" build_generated
    "${make[@]}" libcrypto.a libssl.a
    cp libcrypto.a libssl.a "$prefix/lib" && cp -r include/openssl "$prefix/include"
}

build_libevent() {
    cp -r include/event2 "$prefix/include"
    cp /usr/include/event2/event-config.h "$prefix/include/event2"
    : >evconfig-private.h
    local options=(-Iinclude -Icompat -D_GNU_SOURCE -DNDEBUG)
    archive event_core "${options[@]}" buffer.c bufferevent{,_filter,_pair,_ratelim,_sock}.c \
        ev{ent,map,thread,util,util_rand,util_time}.c {epoll,poll,select,signal,listener,log,strlcpy}.c
    archive event_extra "${options[@]}" evdns.c http.c
    archive event_openssl "${options[@]}" bufferevent_openssl.c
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
