"""Off-CPU time, other events, and branch records."""

import pathlib
import re

import pytest

import pprof
from harness import BPFPROF, bpfprof, build, run, started, wait_until

STEPPER = pathlib.Path(BPFPROF).parent / "unit/stepper"
HAS_PMU = any(pathlib.Path("/sys/bus/event_source/devices").glob("cpu*"))


def waits():
    return build("waits.c")


def test_sleeps_read_three_to_one(recording):
    stacks = recording.run("--off-cpu", "--", waits(), "sleeps", 25).stacks().lacking("waiting for")
    assert stacks.having("main;long_nap;").total == pytest.approx(25 * 30000, rel=0.1)
    assert stacks.having("main;short_nap;").total == pytest.approx(25 * 10000, rel=0.2)
    stacks.having("_nap").expect(r"_start;.*;usleep;.*;do_nanosleep_\[k\];.*schedule_\[k\]")
    assert recording.profile.types[1] == ("off_cpu", "nanoseconds")


def test_mutex_and_read_that_are_still_blocked_at_the_end(recording):
    stacks = recording.run("--off-cpu", "-d", 1, "--", waits(), "stuck", 60).stacks()
    for callers in r";contend;.*mutex_lock.*futex", r";await_byte;read;.*pipe_read":
        assert stacks.having(callers).total == pytest.approx(1e6, rel=0.25)


def test_threads_that_were_stuck_before_the_start(recording):
    with started(waits(), "stuck", 60) as target:
        states = pathlib.Path(f"/proc/{target.pid}/task")
        wait_until(
            lambda: [") S " in p.read_text() for p in states.glob("*/stat")] == [True] * 3,
            "all to block",
        )
        stacks = recording.run("--off-cpu", "-d", 0.5, "-p", target.pid).stacks()
    for callers in (
        r"start_thread;contend;.*mutex_lock",
        "start_thread;await_byte;read",
        "^_start;.*;main;sleep",
    ):
        assert stacks.having(callers).total == pytest.approx(5e5, rel=0.25)


def test_waiting_for_a_cpu_is_told_from_sleeping(recording):
    recording.run("--wall", "--", build("pinned.c"), 0, waits(), "compete", 600)
    by_state = {
        state: sum(
            s.values[1]
            for s in recording.profile.samples
            if s.labels["state"] == state and "compete" in s.names
        )
        for state in ("running", "runnable", "sleeping")
    }
    assert by_state["running"] == pytest.approx(0.6e9, rel=0.15)
    assert by_state["runnable"] > 0.4e9 and by_state["sleeping"] < 0.05e9
    assert recording.stacks().having(r"compete;.*\[waiting for a CPU\]$").total > 4e5


def test_a_storm_is_thinned_without_bias(recording):
    recording.run("--off-cpu", "--", build("pinned.c"), 0, waits(), "storm", 400000)
    seconds = float(recording.output)
    assert recording.stats["taken"] < 20000 + 6000 * seconds
    # On one CPU, one of the two threads is off it at any time.
    assert recording.stacks().having(";ping;|;pong;").total == pytest.approx(seconds * 1e6, rel=0.5)


@pytest.mark.parametrize("rate, tolerance", [(["-c", 1], 0), (["-c", 10], 20), ([], 5000)])
def test_page_faults_are_attributed(recording, rate, tolerance):
    recording.run(
        "-e", "page-faults", *rate, "--buffer-size", "64M", "--", waits(), "faults", 20000
    )
    assert recording.stacks().having("main;touch_pages$").total == pytest.approx(
        20000, abs=tolerance
    )
    assert recording.profile.types == [("samples", "count"), ("page_faults", "count")]


def test_tracepoint(recording):
    mounted = [
        "unshare",
        "--mount",
        "sh",
        "-c",
        'mount -t tracefs none /sys/kernel/tracing; exec "$@"',
        "sh",
    ]
    recording.run("-e", "timer:hrtimer_start", "--", waits(), "sleeps", 10, prefix=mounted)
    assert (
        recording.stacks()
        .having("main;long_nap;.*do_nanosleep")
        .lacking("interrupt|schedule")
        .total
        == 10
    )
    assert recording.profile.types[1] == ("timer_hrtimer_start", "count")
    recording.run("-e", "no:such", "true", prefix=mounted, check=False)
    assert recording.status != 0 and "no tracepoint no:such" in recording.summary


@pytest.mark.parametrize(
    "flags, message",
    [
        (["-e", "rffffffffffff:ppp" if HAS_PMU else "cycles"], "use -e cpu-clock"),
        (["--branches", "-j", "hv,abort_tx,stack" if HAS_PMU else "any"], "Intel LBR"),
    ],
)
def test_missing_hardware_is_named(tmp_path, flags, message):
    done = bpfprof(*flags, "true", check=False, cwd=tmp_path)
    assert done.returncode == 1 and message in done.stderr


@pytest.fixture(scope="module", params=["little", "big"])
def stepped(request, tmp_path_factory):
    program = build("branchy.c", "-g", "-fPIE", "-pie", "-Wl,-z,now", compiler="clang")
    path = tmp_path_factory.mktemp("branches") / "branches.pb.gz"
    run(STEPPER, path, request.param, program)
    return program, path


def test_branch_report(stepped):
    text = bpfprof("report", "--branches", stepped[1]).stdout
    count = re.search(
        r"([\d,]+) .* call +choose \(branchy.c:\d+\) -> often \(branchy.c:\d+\)", text
    )[1]
    assert int(count.replace(",", "")) == pytest.approx(1800, abs=10)
    totals = dict(
        re.findall(r"([\d.]+)%  (\w+) *$", text.split("By type:")[1], re.M)[i][::-1]
        for i in range(6)
    )
    assert {"call", "ret", "cond", "irq", "eret"} <= totals.keys()
    assert float(totals["cond"]) > 5 and float(totals["ret"]) == 0


def test_no_range_touches_an_interrupt(stepped):
    samples = pprof.read(stepped[1].read_bytes()).samples
    ordinary = [s for s in samples if s.labels.get("branch_type") not in (None, "irq", "eret")]
    ranges = [s for s in samples if s.values[4]]
    assert sum(s.values[4] for s in ranges) > 5000
    assert {s.locations[1].address for s in ranges} <= {s.locations[0].address for s in ordinary}
    assert {s.locations[0].address for s in ranges} <= {s.locations[1].address for s in ordinary}


def test_export_reaches_the_compiler(stepped, tmp_path):
    program, path = stepped
    bpfprof("report", "-o", "x.profgen", "-o", "x.bolt", path, cwd=tmp_path)
    run(
        "llvm-profgen-14",
        "--binary",
        program,
        "--unsymbolized-profile",
        "x.profgen",
        "--format=text",
        "--output",
        "x.afdo",
        cwd=tmp_path,
    )
    entries = dict(re.findall(r"^(\w+):\d+:(\d+)", (tmp_path / "x.afdo").read_text(), re.M))
    assert int(entries["often"]) / int(entries["seldom"]) == pytest.approx(9, rel=0.05)
    code = run(
        "clang",
        "-O2",
        "-g",
        "-S",
        "-emit-llvm",
        "-o-",
        f"-fprofile-sample-use={tmp_path}/x.afdo",
        pathlib.Path(__file__).parent.parent / "workloads/branchy.c",
    ).stdout
    weights = [
        sorted(map(int, pair))
        for pair in re.findall(r'"branch_weights", i32 (\d+), i32 (\d+)', code)
    ]
    assert any(7 < high / low < 11 for low, high in weights)
    often = re.search(r"0*(\w+) T often", run("nm", program).stdout)[1]
    bolt = (tmp_path / "x.bolt").read_text()
    assert re.fullmatch(r"(B \w+ \w+ \d+ \d+\n)+(F \w+ \w+ \d+\n)+", bolt)
    assert re.search(rf"^B \w+ {often} 1[78]\d\d 0$", bolt, re.M)
