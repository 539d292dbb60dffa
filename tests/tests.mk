# Tests, linters and benchmarks. The top Makefile includes this.
PYTEST := $(PYTHON) -m pytest
UNITS := $(patsubst tests/unit/%.c,$(OUT)/unit/%,$(wildcard tests/unit/*.c))
SANITIZE := -O1 -g -fsanitize=address,undefined -fno-sanitize-recover=all
FUZZ_SECONDS ?= 600
C_FILES = $(shell find arch bpf user vmlinux tests -name '*.[ch]' -o -name '*.cc')

.PHONY: testable test test-vm test-cluster test-sanitized guests fuzzer fuzz lint bench

$(OUT)/unit/%: $(OUT)/obj/tests/unit/%.o $(OBJECTS)
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(LIBS) -lcmocka

testable: all $(UNITS)

test:
	$(MAKE) -s testable
	$(PYTEST) tests/unit tests/live

# Side by side, since much of building a library from source keeps only one CPU busy.
guests:
	printf 'ARCH=%s\n' $(ARCHES) | xargs -n 1 -P $(shell nproc) env -u MAKELEVEL -u MAKEFLAGS make -s release

test-vm: guests
	$(MAKE) -s deb
	$(PYTEST) tests/vm tests/release

test-cluster: build/image
	$(PYTEST) tests/cluster

test-sanitized:
	$(MAKE) -s testable OUT=build/sanitized CFLAGS="$(SANITIZE)"
	BPFPROF=$(CURDIR)/build/sanitized/bpfprof $(PYTEST) tests/unit tests/live

$(OUT)/fuzz: $(OUT)/obj/tests/fuzz/fuzz.o $(OBJECTS)
	$(CC) $(CFLAGS) -fsanitize=fuzzer -o $@ $^ $(LIBS)

fuzzer:
	$(MAKE) -s build/fuzzing/fuzz OUT=build/fuzzing CC=$(CLANG) CFLAGS="$(SANITIZE) -fsanitize=fuzzer-no-link"

fuzz: all fuzzer
	FUZZ_SECONDS=$(FUZZ_SECONDS) $(PYTEST) tests/fuzz

lint: $(PROTOS)
	clang-format --dry-run --Werror $(C_FILES)
	shellcheck -x .ci/run tools/*.sh tests/*/*.sh deploy/completion.bash
	$(PYTHON) -m flake8 tests
	tsc --allowJs --checkJs --noEmit --strict --target es2021 --lib es2021,dom,dom.iterable \
		$(PAGE_SCRIPTS) user/output/page/types.d.ts
	clang-tidy --quiet bpf/profiler.bpf.c -- $(BPF_FLAGS)
	printf '%s\n' $(filter-out bpf/%,$(filter %.c,$(C_FILES))) | \
		xargs -P $(shell nproc) -n 8 sh -c 'clang-tidy --quiet "$$@" -- $$0 2>/dev/null' "$(subst ",,$(subst ',,$(filter-out -DVERSION%,$(SOURCE_FLAGS)))) -DVERSION=__DATE__"

bench:
	$(MAKE) -s all
	PYTHONPATH=tests $(PYTHON) tests/bench/bench.py $(BENCH)
