# `make` builds build/bpfprof. docs/development.md describes every target.
VERSION := 0.1.0
PREFIX ?= /usr/local
HOST := $(patsubst aarch64,arm64,$(shell uname -m))
ARCH ?= $(HOST)
ARCHES := $(patsubst arch/%/build.mk,%,$(wildcard arch/*/build.mk))
ifeq ($(filter $(ARCH),$(ARCHES)),)
$(error ARCH=$(ARCH) is unknown; choose one of: $(ARCHES))
endif
include arch/$(ARCH)/build.mk

OUT ?= build
CLANG ?= clang
PYTHON := /usr/bin/python3 -B
export BPFPROF_CACHE ?= $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/bpfprof
ifeq ($(MAKELEVEL),0)
MAKEFLAGS += -j$(shell nproc) --no-print-directory
endif

CFLAGS ?= -O2 -g -fstack-protector-strong -D_FORTIFY_SOURCE=2
WARNINGS := -Wall -Wextra -Werror -Wno-missing-field-initializers
SOURCE_FLAGS := -std=gnu11 -D_GNU_SOURCE -DHOST_ARCH=arch_$(ARCH) -DVERSION='"$(VERSION)"' \
	-I. -Iuser -isystem $(OUT)/generated
BPF_FLAGS := -target $(BPF_TARGET) -O2 -g -I. -Iarch/$(ARCH) -idirafter /usr/include
LIBS := -lbpf -ldw -lelf -liberty -lprotobuf-c -ljansson -levent_openssl -levent_extra -levent_core -lssl -lcrypto -ldeflate -lzstd -llzma -lz -lm $(EXTRA_LIBS)

SOURCES := $(wildcard arch/*.c arch/*/*.c user/*/*.c)
PROTOS := $(patsubst %.proto,$(OUT)/generated/%.pb-c.c,$(notdir $(wildcard user/*/*.proto)))
OBJECTS := $(SOURCES:%.c=$(OUT)/obj/%.o) $(PROTOS:.c=.o)
vpath %.proto $(dir $(wildcard user/*/*.proto))

.PHONY: all deps demo install release image manifest deb clean
.SECONDARY:
all: $(OUT)/bpfprof

# In `make deps demo`, nothing may start before the packages are there.
ifneq ($(filter deps,$(MAKECMDGOALS)),)
.NOTPARALLEL:
endif
deps:
	tools/deps.sh $(if $(filter-out deps demo all install,$(MAKECMDGOALS)),$(MAKECMDGOALS),build)

demo:
	$(MAKE) -s all
	$(OUT)/bpfprof -o $(OUT)/demo.pb.gz -o $(OUT)/demo.html -- \
		$(CC) $(SOURCE_FLAGS) -O2 -fPIC -shared -o $(OUT)/demo.so $(wildcard user/object/*.c)

$(OUT)/bpfprof: $(OUT)/obj/user/main.o $(OBJECTS)
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(LIBS)

$(OUT)/obj/%.o: %.c Makefile | $(PROTOS)
	@mkdir -p $(@D)
	$(CC) $(SOURCE_FLAGS) $(CPPFLAGS) $(WARNINGS) $(CFLAGS) -Wa,-I$(OUT)/generated -MMD -MP -c -o $@ $<

$(OUT)/generated/%.pb-c.c: %.proto
	@mkdir -p $(@D)
	protoc-c --proto_path=$(<D) --c_out=$(@D) $<

$(OUT)/generated/%.o: $(OUT)/generated/%.c
	$(CC) $(CPPFLAGS) $(CFLAGS) -c -o $@ $<

$(OUT)/generated/profiler.bpf.o: bpf/profiler.bpf.c $(wildcard bpf/*.h vmlinux/*.h arch/$(ARCH)/*.h)
	@mkdir -p $(@D)
	$(CLANG) $(BPF_FLAGS) $(WARNINGS) -Wno-unused-parameter -fdebug-prefix-map=$(CURDIR)=. -c -o $@ $<
	llvm-strip -g $@

$(OUT)/obj/user/capture/program.o: $(OUT)/generated/profiler.bpf.o

PAGE_SCRIPTS := $(patsubst %,user/output/page/%.js,state model flame table timeline main)
$(OUT)/generated/page.js: $(PAGE_SCRIPTS)
	@mkdir -p $(@D)
	cat $^ >$@

$(OUT)/obj/user/output/html.o: $(OUT)/generated/page.js $(wildcard user/output/page/page.*)

-include $(wildcard $(OUT)/obj/*/*.d $(OUT)/obj/*/*/*.d)

SYSROOT := $(BPFPROF_CACHE)/sysroot/$(ARCH)-$(firstword $(shell cksum <tools/sysroot.sh))
$(SYSROOT)/ready:
	tools/sysroot.sh $(TRIPLE) $(DEBIAN_ARCH) $(SYSROOT)

release: $(if $(filter $(HOST),$(ARCH)),,$(SYSROOT)/ready)
	$(MAKE) OUT=build/$(ARCH) CC=$(TRIPLE)-gcc CFLAGS="$(filter-out -g,$(CFLAGS))" \
		CPPFLAGS="-isystem $(SYSROOT)/usr/include -isystem $(SYSROOT)/usr/include/$(TRIPLE)" \
		LDFLAGS="-static -s -Wl,--gc-sections -L$(SYSROOT)/usr/lib -L$(SYSROOT)/usr/lib/$(TRIPLE)"

install: all
	install -D -m 755 $(OUT)/bpfprof $(DESTDIR)$(PREFIX)/bin/bpfprof

IMAGE ?= localhost/bpfprof:$(VERSION)
BUILDER ?= $(if $(shell command -v podman),podman,docker)
build/image: release
	install -D -t $@ build/$(ARCH)/bpfprof deploy/Containerfile /etc/ssl/certs/ca-certificates.crt

image: build/image
	$(BUILDER) build -f $</Containerfile -t $(IMAGE) $<

HELM ?= helm
manifest:
	$(HELM) template bpfprof deploy/chart --namespace kube-system >deploy/bpfprof.yaml

deb: release
	tools/deb.sh $(VERSION) $(ARCH) $(DEBIAN_ARCH)

clean:
	rm -rf build

include tests/tests.mk
