"""A short seeded run of each fuzzer, or with FUZZ_SECONDS a long one."""

import gzip
import os
import struct

import pytest

from harness import ROOT, bpfprof, build, run

FOLDED = "app;main;work_[k] 3\r\n\napp;[incomplete: x];f g 2.5\n"


def section(program, name, folder):
    run("objcopy", "--dump-section", f"{name}={folder}/section", program, folder / "copy")
    return (folder / "section").read_bytes()


def small_pclntab():
    """A Go 1.20 table of one function, since a real one is too large to mutate well."""
    parts = [
        b"main.f\0\0",
        struct.pack("<II", 0, 0),
        b"f.go\0\0\0\0",
        b"\0\x02\x10\x04\x40\0\0\0",
        struct.pack("<III", 0, 12, 4096)
        + struct.pack("<10I4B", 0, 0, 0, 0, 1, 1, 1, 3, 0, 1, 0, 0, 0, 4)
        + struct.pack("<7I", 1, 1, 1, 0, 0, 0, 0),
    ]
    offsets = [72 + sum(map(len, parts[:i])) for i in range(5)]
    return struct.pack("<I4B8Q", 0xFFFFFFF1, 0, 0, 1, 8, 1, 1, 0x1000, *offsets) + b"".join(parts)


SEEDS = {
    "rules": lambda folder: section(build("shapes.c"), ".eh_frame", folder),
    "pclntab": lambda _: small_pclntab(),
    "perf_map": lambda _: b"1000 20 first\n0x1010 0x8 second name\r\n",
    "jitdump": lambda _: struct.pack("<10I", 0x4A695444, 1, 40, *[0] * 7)
    + struct.pack("<IIQII4Q", 0, 62, 0, 1, 1, 0x1000, 0x1000, 1, 0)
    + b"name\0\xc3",
    "pprof": lambda _: gzip.decompress(
        bpfprof("report", "--format=pprof", "-", input=FOLDED.encode(), text=False).stdout
    ),
    "folded": lambda _: FOLDED.encode(),
    "cgroup": lambda _: b"0::/a.service/pod%s/crio-%s.scope\n" % (b"1" * 32, b"a" * 64),
}


@pytest.mark.parametrize("target", SEEDS)
def test_fuzz(tmp_path, target):
    (tmp_path / "corpus").mkdir()
    (tmp_path / "corpus/seed").write_bytes(SEEDS[target](tmp_path))
    seconds = os.environ.get("FUZZ_SECONDS")
    length = [f"-max_total_time={seconds}"] if seconds else ["-seed=1", "-runs=8000"]
    run(
        ROOT / "build/fuzzing/fuzz",
        *length,
        "-timeout=20",
        "-verbosity=0",
        "corpus",
        cwd=tmp_path,
        timeout=None,
        env=dict(os.environ, FUZZ_TARGET=target),
    )
    assert len(list(tmp_path.glob("corpus/*"))) > 5
