"""Our frames against libdwfl's, and our lines against llvm-symbolizer's."""

import json
import os
import pathlib
import random
import re
import signal
import time

import pytest

import pprof
from harness import WORKLOADS, bpfprof, build, build_id, run, started, wait_until

STOPS = 40
PROGRAMS = {
    "python3": [
        "/usr/bin/python3",
        "-c",
        "import json, re\nwhile True: "
        "sorted(json.loads(json.dumps([str(n) for n in range(999)])), key=re.escape)",
    ],
    "sqlite3": [
        "sqlite3",
        ":memory:",
        "create table t(a primary key); with recursive n(i) as "
        "(select 1 union all select i + 1 from n) insert into t select hex(random()) from n",
    ],
    "xz": ["xz", "-T1", "-c", "/usr/lib/x86_64-linux-gnu/libLLVM-14.so.1"],
    "clang++": [
        "clang++",
        "-O2",
        "-fsyntax-only",
        "-fconstexpr-steps=2000000000",
        "-xc++",
        WORKLOADS / "endless.txt",
    ],
}


def load_biases(pid):
    """(start, end, path, bias) of each executable mapping of a file."""
    first, biases = {}, []
    for line in pathlib.Path(f"/proc/{pid}/maps").read_text().splitlines():
        span, mode, _, _, _, *path = line.split()
        start, end = (int(part, 16) for part in span.split("-"))
        if path and path[0][0] == "/":
            is_fixed = pathlib.Path(path[0]).open("rb").read(17)[16:] == b"\2"
            first.setdefault(path[0], 0 if is_fixed else start)
            biases += [(start, end, path[0], first[path[0]])] * ("x" in mode)
    return biases


def frames_by_libdwfl(pid):
    biases = load_biases(pid)
    listing = run("eu-stack", "-q", "-n", 0, "-p", pid).stdout
    # Return addresses are moved back into their call.
    addresses = [
        int(address, 16) - (number != "0")
        for number, address in re.findall(r"#(\d+) +0x(\w+)", listing)
    ]
    return tuple(
        next(
            ((path, address - bias) for start, end, path, bias in biases if start <= address < end),
            None,
        )
        for address in addresses
    )


@pytest.mark.parametrize("name", PROGRAMS)
def test_frames_equal_libdwfl_s_at_the_same_stops(recording, name):
    """A stop is a context switch, so sampling each of those sees the very same registers."""
    expected, randomness = set(), random.Random(name)
    with started(*PROGRAMS[name], stdout=open(os.devnull, "w")) as target:
        state = pathlib.Path(f"/proc/{target.pid}/stat")
        with recording.running(
            "-e", "context-switches", "-c", 1, "--symbols", "none", "-p", target.pid
        ) as profiler:
            for _ in range(STOPS):
                time.sleep(randomness.uniform(0.005, 0.02))
                target.send_signal(signal.SIGSTOP)
                wait_until(lambda: ") T " in state.read_text(), "the stop")
                expected.add(frames_by_libdwfl(target.pid))
                target.send_signal(signal.SIGCONT)
            profiler.terminate()
    ours = {
        tuple(
            (each.mapping and each.mapping.file, each.address)
            for each in sample.locations
            if not each.mapping or "kernel" not in each.mapping.file
        )
        for sample in recording.profile.samples
    }
    expected = {stack for stack in expected if None not in stack}
    assert len(expected) >= STOPS // 4
    assert expected <= ours


def instruction_addresses(program):
    listing = run("objdump", "-d", "--no-show-raw-insn", "-j", ".text", program).stdout
    return [
        int(address, 16)
        for address, text in re.findall(r"^ +(\w+):\t(.*)", listing, re.M)
        if not re.search("nop|xchg +%ax,%ax|int3", text)
    ]


@pytest.mark.parametrize("version", [4, 5])
@pytest.mark.parametrize("compiler", ["g++", "clang++"])
def test_lines_and_inlined_calls_equal_llvm_symbolizer_s(tmp_path, compiler, version):
    program = build("names.cc", f"-gdwarf-{version}", "-O3", compiler=compiler)
    addresses = instruction_addresses(program)
    (tmp_path / "bare.pb").write_bytes(
        pprof.of_addresses(program, build_id(program), 0x1000, 0x1000, addresses)
    )
    bpfprof(
        "report",
        "--debug-dir",
        program.parent,
        "-o",
        tmp_path / "named.pb.gz",
        tmp_path / "bare.pb",
    )
    ours = {
        each.address: each.lines
        for each in pprof.read((tmp_path / "named.pb.gz").read_bytes()).locations
    }
    answers = run(
        "llvm-symbolizer",
        "--output-style=JSON",
        "--no-demangle",
        "--obj",
        program,
        input="\n".join(map(hex, addresses)),
    ).stdout.splitlines()
    compared = 0
    for address, answer in zip(addresses, answers):
        frames = json.loads(answer)["Symbol"]
        if not frames[0]["Line"] or not frames[0]["StartLine"]:
            continue
        compared += 1
        assert [(os.path.normpath(f.file), line) for f, line in ours[address]] == [
            (os.path.normpath(f["FileName"]), f["Line"]) for f in frames
        ], hex(address)
        assert [f.system_name for f, _ in ours[address][:-1]] == [
            f["FunctionName"] for f in frames[:-1]
        ], hex(address)
    assert compared > 1500
