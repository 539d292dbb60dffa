"""Damaged and hostile targets cost their own names, and nothing else."""

import gzip
import os
import random
import re
import signal
import struct

import pytest

import shapes
from harness import build, copy, run, started, tell_to_go_on

MEMORY_BOUND = 200 << 20


def run_beside_a_sound_program(recording, command, *options):
    sound = copy(build("shapes.c"), recording.folder, "sound")
    recording.run(*options, "--", "sh", "-c", f"{command}; {sound} 100 recursion")
    shapes.expect_exact(recording.stacks("sound"), ["recursion"])
    assert recording.stats["peak_memory_bytes"] < MEMORY_BOUND


def sections(program):
    rows = re.findall(r"\] (\.\S+) +\S+ +\w+ (\w+) (\w+)", run("readelf", "-SW", program).stdout)
    return {name: (int(offset, 16), int(size, 16)) for name, offset, size in rows}


@pytest.mark.parametrize(
    "part",
    [
        ".eh_frame",
        ".eh_frame_hdr",
        ".symtab",
        ".strtab",
        ".debug_info",
        ".debug_abbrev",
        ".debug_line",
        "section headers",
    ],
)
def test_corrupt_elf(recording, tmp_path, part):
    original = build("shapes.c", "-g")
    randomness = random.Random(part)
    for number in range(6):
        data = bytearray(original.read_bytes())
        table = struct.unpack_from("<Q", data, 0x28)[0]
        start, size = sections(original).get(part, (table, len(data) - table))
        for _ in range(4 << number):
            data[start + randomness.randrange(size)] = randomness.choice([0, 255, 127, number * 41])
        copy(original, tmp_path, f"bad{number}").write_bytes(data)
    run_beside_a_sound_program(recording, "for bad in bad?; do ./$bad 15 leaves callback; done")
    assert recording.stacks("bad0").total > 10


def test_huge_elf(recording, tmp_path):
    program = copy(build("shapes.c"), tmp_path, "huge")
    data = bytearray(program.read_bytes())
    table, count = struct.unpack_from("<Q", data, 0x28)[0], struct.unpack_from("<H", data, 0x3C)[0]
    for header in range(table, table + 64 * count, 64):
        struct.pack_into("<Q", data, header + 32, 1 << 39)
    program.write_bytes(data)
    os.truncate(program, 1 << 40)
    run_beside_a_sound_program(recording, "./huge 100 recursion")
    recording.stacks("huge").expect_whole()


def test_library_that_shrinks(recording, tmp_path):
    plugin = copy(build("plugin.c", "-g", "-shared", "-fPIC"), tmp_path)
    run_beside_a_sound_program(
        recording, f"{build('lives.c')} plugins {plugin}; sleep 0.3; truncate -s 100 {plugin}"
    )
    recording.stacks("lives").user_mode().expect(r".*;swap_plugins;plugin\+0x\w+.*", 0.9)
    assert "written to while in use" in recording.summary


@pytest.mark.parametrize(
    "plant",
    [
        "mkfifo $map",
        "ln -s /dev/zero $map",
        "truncate -s 900M $map",
        "truncate -s 1T $map",
        "ln -s /proc/{host}/root{secret} $map",
        "ln -s ../../../../..{secret} $map",
        "yes 'ffff 10 name' | head -c 100M >$map",
    ],
    ids=["fifo", "device", "no-newline", "endless", "magic-link", "link-out", "long"],
)
def test_hostile_perf_map(recording, tmp_path, plant):
    secret = tmp_path / "secret"
    secret.write_text("0 7fffffffffff leaked\n")
    (tmp_path / "inside.sh").write_text(
        f"mount -t tmpfs none {tmp_path} && mount -t tmpfs none /tmp && map=/tmp/perf-1.map\n"
        + plant.format(host=os.getpid(), secret=secret)
        + "\nexec /dev/fd/3 silent once\n"
    )
    run_beside_a_sound_program(
        recording, f"unshare --pid --fork --mount sh inside.sh 3<{build('jit.c')}"
    )
    recording.stacks().having("called_back$").expect(r".*;enter_generated;\[jit\];called_back", 1)


@pytest.mark.parametrize(
    "name, shown",
    [
        (b"a;b c", "a;b c"),
        (b"two\nlines", r"two\x0alines"),
        (b"\xff\xfecut\xe2\x82", r"\xff\xfecut\xe2\x82"),
        (b"\x1b[2J", r"\x1b[2J"),
        ("größe".encode(), "größe"),
        (b"", "[unnamed]"),
    ],
)
def test_odd_thread_name(recording, name, shown):
    recording.run("-o", "out.txt", "--", build("lives.c"), "name", name)
    assert shown in {sample.labels["thread"] for sample in recording.profile.samples}
    recording.stacks(shown.replace(";", ":")).expect_whole(least=100)
    assert "named_work" in run("/usr/bin/go", "tool", "pprof", "-top", recording.pprof_path).stdout
    assert "\x1b" not in recording.summary + (recording.folder / "out.txt").read_text()


def test_stack_bytes_reach_no_output(recording, tmp_path):
    secret = b"correct-horse-battery"
    (tmp_path / "secret").write_bytes(secret * 190)
    recording.run(
        "-o",
        "out.txt",
        "-o",
        "out.html",
        "-o",
        "out.svg",
        "--",
        build("lives.c"),
        "secret",
        "secret",
    )
    assert recording.stacks().having("keep_secret;named_work").total > 200
    outputs = [path.read_bytes() for path in tmp_path.glob("[os][ut][ta]*")]
    assert len(outputs) == 6
    for data in outputs + [
        gzip.decompress(recording.pprof_path.read_bytes()),
        recording.summary.encode(),
    ]:
        assert not any(secret[at : at + 8] in data for at in range(len(secret) - 7))


def test_every_sample_is_accounted_for_when_the_ring_overflows(recording):
    with started(
        "sh", "-c", f"echo; read _; {build('shapes.c')} 1000 beyond; echo; read _"
    ) as shell:
        shell.stdout.readline()
        with recording.running("-p", shell.pid) as profiler:
            profiler.send_signal(signal.SIGSTOP)
            tell_to_go_on(shell)
            shell.stdout.readline()
            profiler.send_signal(signal.SIGCONT)
            tell_to_go_on(shell)
    stats = recording.stats
    assert stats["lost"]["ring_full"] > 0 and "to a full ring" in recording.summary
    assert stats["taken"] == stats["written"] + sum(stats["lost"].values())
    assert stats["written"] == recording.stacks().total
    assert stats["written"] == stats["whole"] + sum(stats["incomplete"].values())


def test_mappings_are_read_again_after_their_records_were_lost(recording):
    """The kernel tells only with that CPU's next record, so all else runs on another."""
    cpus = sorted(os.sched_getaffinity(0))
    script = (
        f"echo; read _; taskset -c {cpus[-1]} sh -c 'for i in $(seq 2500); do /bin/true; done'; "
        f"echo; exec taskset -c {cpus[0]} {build('lives.c')} grow"
    )
    with started("sh", "-c", script) as shell:
        shell.stdout.readline()
        with recording.running("-p", shell.pid) as profiler:
            for pid in profiler.pid, shell.pid:
                os.sched_setaffinity(pid, cpus[:1])
            profiler.send_signal(signal.SIGSTOP)
            tell_to_go_on(shell)
            shell.stdout.readline()
            shell.stdout.readline()
            profiler.send_signal(signal.SIGCONT)
            tell_to_go_on(shell)
    assert recording.stats["lost_mapping_records"] > 0
    recording.stacks().having("late_child").expect_whole(least=150)
