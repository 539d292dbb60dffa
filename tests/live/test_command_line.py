"""Outputs, endings, exit statuses and errors, as a user meets them."""

import os
import pathlib
import pty
import re
import resource
import signal
import subprocess
import time

import pytest

import pprof
from harness import BPFPROF, ROOT, StolenTime, bpfprof, build, build_id, run, started, wait_until

NOBODY = ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"]


def test_split_of_work_and_total_time(recording):
    program, stolen = build("shapes.c"), StolenTime()
    recording.run("--", program, 3000, "split")
    stacks, profile = recording.stacks(), recording.profile
    assert stacks.having("three_parts").total / stacks.having("one_part").total == pytest.approx(
        3, rel=0.12
    )
    assert 0.95 * 3 <= stacks.total * profile.period / 1e9 <= 1.05 * 3 + stolen.seconds()
    assert profile.types == [("samples", "count"), ("cpu", "nanoseconds")]
    assert all(s.values[1] == s.values[0] * profile.period for s in profile.samples)
    assert profile.duration >= 3e9 and abs(profile.start / 1e9 - time.time()) < 600


def test_go_tool_pprof_needs_no_binary(recording, tmp_path):
    program = tmp_path / "shapes"
    program.write_bytes(build("shapes.c", "-g").read_bytes())
    program.chmod(0o755)
    recording.run("--", program, 300, "split")
    main = recording.profile.mappings[0]
    assert (main.file, main.build_id) == (str(program), build_id(program))
    program.unlink()
    tool = "/usr/bin/go", "tool", "pprof"
    top = run(*tool, "-top", recording.pprof_path)
    assert re.search(r"(9\d|100)[\d.]*%  burn", top.stdout) and not top.stderr
    assert re.search(
        r"ms +\d+: +SPIN\(ROUNDS\);", run(*tool, "-list", "burn", recording.pprof_path).stdout
    )
    tags = run(*tool, "-tags", recording.pprof_path).stdout
    assert all(f"{key}:" in tags for key in ("process", "pid", "thread", "tid"))


def test_summary_fits_a_screen(recording):
    lines = recording.run("--", build("shapes.c"), 200, "split").summary.splitlines()
    assert len(lines) <= 24
    for wanted in (
        r"%  burn",
        r"Samples +\d+",
        r"100.0% whole",
        "Lost +nothing",
        "Cost .* CPU",
        "go tool pprof .*out.pb.gz",
    ):
        assert re.search(wanted, recording.summary)


def test_progress_line_only_on_a_terminal(tmp_path):
    ours, theirs = pty.openpty()
    subprocess.run([BPFPROF, "--", build("shapes.c"), "600", "split"], stderr=theirs, cwd=tmp_path)
    assert re.search(rb"Recording for .*: \d+ samples", os.read(ours, 65536))
    assert "Recording" not in bpfprof("--", build("shapes.c"), 400, "split", cwd=tmp_path).stderr
    assert pprof.read((tmp_path / "bpfprof.pb.gz").read_bytes()).samples


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_signal_gives_a_complete_profile(recording, number):
    with started(build("shapes.c"), 60000, "split") as target:
        with recording.running("-p", target.pid) as profiler:
            time.sleep(0.4)
            assert not recording.pprof_path.exists()
            profiler.send_signal(number)
        assert target.poll() is None
    assert recording.status == 0
    recording.stacks().expect_whole()


def test_signal_is_passed_on_to_the_command(recording):
    with recording.running("--", build("shapes.c"), 60000, "split") as profiler:
        time.sleep(0.3)
        profiler.terminate()
    assert recording.status == 128 + signal.SIGTERM
    recording.stacks().expect_whole()


@pytest.mark.parametrize("duration", ["0.3", "300ms", " 0.3S", "0.005m"])
def test_duration(recording, duration):
    recording.run("-d", duration, "--", build("shapes.c"), 60000, "split")
    assert 0.3e9 <= recording.profile.duration < 3e9


def test_command_keeps_its_streams_status_and_limits(recording):
    script = "cat; ulimit -n; grep SigBlk /proc/self/status; echo complaint >&2; exit 7"
    recording.run(
        "--",
        "sh",
        "-c",
        script,
        input="given\n",
        check=False,
        preexec_fn=lambda: resource.setrlimit(
            resource.RLIMIT_NOFILE, (500, resource.getrlimit(resource.RLIMIT_NOFILE)[1])
        ),
    )
    assert recording.output.split() == ["given", "500", "SigBlk:", "0" * 16]
    assert recording.status == 7 and "complaint" in recording.summary


def test_idle_target_gives_a_valid_empty_profile(recording):
    with started("sh", "-c", "echo; read _") as target:
        target.stdout.readline()
        time.sleep(0.1)
        recording.run("-d", "200ms", "-p", f" {target.pid},\n")
    assert recording.profile.samples == [] and "none in" in recording.summary


def test_standard_output_and_format(tmp_path):
    work = "--", build("shapes.c"), 100, "split"
    assert re.search(r";burn \d+\n", bpfprof("-o", "-", "--format", "folded", *work).stdout)
    assert re.search(r"%  burn\n", bpfprof("-o-", "--format=text", *work).stdout)
    assert pprof.read(bpfprof("-o", "-", *work, text=False).stdout).samples


def test_files_belong_to_the_user_of_sudo(recording):
    recording.run("--", "true", env=dict(os.environ, SUDO_UID="1234", SUDO_GID="4321"))
    assert {(p.stat().st_uid, p.stat().st_gid) for p in recording.folder.iterdir()} == {
        (1234, 4321)
    }


def test_sigkill_leaves_the_old_file_and_nothing_in_the_kernel(recording):
    recording.pprof_path.write_text("old")
    with started("sleep", 60) as target, recording.running("-p", target.pid) as profiler:
        details = "".join(
            p.read_text() for p in pathlib.Path(f"/proc/{profiler.pid}/fdinfo").iterdir()
        )
        profiler.kill()
    programs = set(re.findall(r"prog_id:\s+(\d+)", details))
    assert len(programs) >= 3
    wait_until(
        lambda: all(
            run("/usr/sbin/bpftool", "prog", "show", "id", each, check=False).returncode
            for each in programs
        ),
        "the programs to be unloaded",
    )
    assert [path.read_text() for path in recording.folder.iterdir()] == ["old"]


def test_needless_capabilities_are_dropped(recording):
    with started("sleep", 60) as target, recording.running("-p", target.pid) as profiler:
        status = pathlib.Path(f"/proc/{profiler.pid}/status").read_text()
        profiler.terminate()
    permitted = int(re.search(r"CapPrm:\s+(\w+)", status)[1], 16)
    net_admin, sys_module, sys_rawio, setuid = 12, 16, 17, 7
    assert not any(permitted >> bit & 1 for bit in (net_admin, sys_module, sys_rawio, setuid))


@pytest.mark.parametrize(
    "arguments, status, message",
    [
        ("", 2, "nothing to profile; give -p"),
        ("-p 1 -a", 2, "too many targets"),
        ("-p abc", 2, "'abc' is wrong for --pid; give process ids"),
        ("-p", 2, "--pid needs a value"),
        ("-p 1 2", 2, "separate PIDs with commas"),
        ("-d 5x true", 2, "500ms"),
        ("-F 0 true", 2, "--frequency"),
        ("--stack-size 2M true", 2, "1K to 1M"),
        ("--unwind lbr true", 2, "auto, dwarf or fp"),
        ("--symbols all true", 2, "lines, names or none"),
        ("-o x.png true", 2, "tells no format"),
        ("--nope", 2, "no option --nope"),
        ("-e nothing true", 2, "is no event"),
        ("-p 4194000", 1, "no process has the PID 4194000"),
        ("-F 9999999 true", 1, "perf_event_max_sample_rate"),
        ("--cgroup /etc", 1, "not a cgroup"),
        ("-o none/x.folded touch ran", 1, "create its folder"),
        ("--stats none/x touch ran", 1, "none/x"),
        ("-- ./absent", 1, "cannot run ./absent"),
        ("--btf absent true", 1, "cannot read --btf"),
        ("--btf /etc/passwd true", 1, "BTF of the running kernel"),
    ],
)
def test_error_is_one_line_with_cause_and_cure(tmp_path, arguments, status, message):
    done = bpfprof(*arguments.split(), check=False, cwd=tmp_path)
    assert (done.returncode, done.stderr.count("\n")) == (status, 1), done.stderr
    assert message in done.stderr and "; " in done.stderr
    assert not list(tmp_path.iterdir())


def test_without_root():
    with open(BPFPROF) as program:
        as_nobody = [*NOBODY, f"/dev/fd/{program.fileno()}"]
        done = run(*as_nobody, "true", check=False, pass_fds=[program.fileno()])
        check = run(*as_nobody, "check", check=False, pass_fds=[program.fileno()])
    assert (done.returncode, done.stderr) == (
        1,
        "bpfprof: profiling needs root; run bpfprof with sudo\n",
    )
    assert check.returncode == 1 and re.search("FAILED +privileges", check.stdout)


def test_proc_of_another_namespace():
    done = run("unshare", "--pid", "--fork", BPFPROF, "true", check=False)
    assert done.returncode == 1 and "mount -t proc" in done.stderr


def test_check_help_and_version():
    assert "can profile here" in bpfprof("check").stdout
    assert "--stack-size" in bpfprof("--help").stdout
    assert re.fullmatch(r"bpfprof \d+\.\d+\.\d+\n", bpfprof("--version").stdout)


def test_install(tmp_path):
    run("make", "-C", ROOT, "install", f"DESTDIR={tmp_path}", "PREFIX=/opt/x")
    assert "bpfprof" in run(tmp_path / "opt/x/bin/bpfprof", "--version").stdout
