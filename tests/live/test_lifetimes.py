"""Processes, threads, files and mappings that come and go."""

import os
import pathlib
import shutil
import signal

import pytest

import shapes
from harness import OWN_PIDS, build, build_id, copy, run, started, tell_to_go_on


def lives():
    return build("lives.c")


def test_attach_covers_old_threads_new_threads_and_children(recording):
    with started(lives(), "grow") as target, started(build("shapes.c"), 5000, "leaves"):
        target.stdout.readline()
        with recording.running("-p", target.pid):
            tell_to_go_on(target)
    stacks = recording.stacks()
    for function in "early_thread", "late_thread", "late_child":
        stacks.having(function).expect_whole(least=150)
    assert stacks.having("shape_").total == 0
    assert len({(s.labels["pid"], s.labels["tid"]) for s in recording.profile.samples}) >= 3


def test_descriptors_do_not_grow_with_threads(recording):
    with started(lives(), "crowd", 1000) as target:
        target.stdout.readline()
        with recording.running("-p", target.pid) as profiler:
            assert len(os.listdir(f"/proc/{profiler.pid}/fd")) < 40 + 2 * os.cpu_count()
            tell_to_go_on(target)
    recording.stacks().having("idle_then_burn").expect_whole()


def test_reader_outranks_a_crowd_but_its_command_does_not(recording):
    niceness = "--", "sh", "-c", "ps -o ni= -p $PPID; nice"
    for given, expected in (0, ["-20", "0"]), (5, ["5", "5"]):
        recording.run(*niceness, prefix=["nice", "-n", given - os.nice(0)])
        assert recording.output.split() == expected


def test_main_thread_that_ended_before_the_attach(recording):
    with started(lives(), "orphan") as target:
        target.stdout.readline()
        with recording.running("-p", target.pid):
            tell_to_go_on(target)
    recording.stacks().user_mode().expect(shapes.START + "outlive;survivor(;cpu_ms.*)?")


def test_main_thread_that_ends_while_recording(recording):
    stacks = recording.run("--", lives(), "orphan", input="\n").stacks()
    stacks.having("survivor$").expect(shapes.START + "outlive;survivor", least=200)


def test_thread_that_ended_before_its_samples_were_read(recording):
    """A 32-bit vDSO can only be read through a living thread."""
    program = build("lives.c", "-m32", "-idirafter/usr/include/x86_64-linux-gnu")
    with started(program, "outlast") as target:
        target.stdout.readline()
        with recording.running("-d", "700ms", "-p", target.pid) as profiler:
            profiler.send_signal(signal.SIGSTOP)
            tell_to_go_on(target)
            target.stdout.readline()
            profiler.send_signal(signal.SIGCONT)
    recording.stacks().expect_whole(least=100)


def test_sample_in_the_middle_of_exec_leaves_the_build_id(recording):
    for _ in range(10):
        recording.run("-F", 10000, "--symbols=none", "--", build("shapes.c"), 2, "split")
        assert recording.profile.mappings[0].build_id == build_id(build("shapes.c"))


def test_exec_keeps_the_names_of_both_programs(recording):
    recording.run("--", lives(), "exec", build("shapes.c"), 200, "recursion")
    recording.stacks("lives").having("named_work$").expect("_start;.*;main;named_work", least=150)
    shapes.expect_exact(recording.stacks("shapes"), ["recursion"])


def test_loop_of_short_processes(recording):
    loop = f"for i in $(seq 60); do {build('shapes.c')} 15 recursion; done"
    recording.run("--", "sh", "-c", loop)
    shapes.expect_exact(recording.stacks("shapes"), ["recursion"], least=500)
    recording.stacks().expect_whole(0.97)


def test_short_programs_that_are_deleted_at_once(recording, tmp_path):
    loop = f"for i in $(seq 20); do cp {build('shapes.c')} gone; ./gone 30 recursion; rm gone; done"
    shapes.expect_exact(recording.run("--", "sh", "-c", loop).stacks("gone"), ["recursion"])


def test_reused_pid_gets_its_own_names(recording):
    script = (
        f"echo 499 >/proc/sys/kernel/ns_last_pid; {lives()} name first;"
        f"echo 499 >/proc/sys/kernel/ns_last_pid; {build('shapes.c')} 200 recursion; true"
    )
    recording.run("--", "sh", "-c", script, prefix=OWN_PIDS)
    pids = {
        s.labels["pid"]
        for s in recording.profile.samples
        if s.labels["process"] in ("first", "shapes")
    }
    assert pids == {500}
    recording.stacks("first").user_mode().expect("_start;.*;main;named_work(;.*)?")
    shapes.expect_exact(recording.stacks("shapes"), ["recursion"])


def test_stranger_that_reuses_a_target_s_pid_is_left_alone(recording):
    script = f"""
        sleep 30 & keeper=$!
        echo 499 >/proc/sys/kernel/ns_last_pid; sleep 30 &
        "$@" -p 500,$keeper & profiler=$!
        until grep -q poll /proc/$profiler/wchan; do sleep 0.05; done
        kill 500; wait 500
        echo 499 >/proc/sys/kernel/ns_last_pid; {lives()} name stranger & test $! = 500 || exit 9
        wait 500; kill $keeper; wait $profiler"""
    recording.run(prefix=[*OWN_PIDS, "sh", "-c", script, "sh"])
    assert recording.stacks("stranger").total == 0


def test_library_replaced_at_the_same_address(recording):
    names = "plugin_one", "plugin_two"
    paths = [build("plugin.c", "-shared", "-fPIC", f"-DNAME={name}") for name in names]
    recording.run("--", lives(), "plugins", *paths)
    assert len(set(recording.output.split())) == 1
    for name in names:
        recording.stacks().having(name + "$").expect(f".*;main;swap_plugins;{name}", least=120)


def test_program_replaced_while_it_runs(recording, tmp_path):
    program = copy(lives(), tmp_path)
    with started(program, "grow") as target:
        target.stdout.readline()
        os.rename(copy(build("shapes.c"), tmp_path), program)
        with recording.running("-p", target.pid):
            tell_to_go_on(target)
    recording.stacks().having("late_thread").expect_whole(least=150)


def test_program_in_a_memfd(recording):
    recording.run("--", lives(), "memfd", build("shapes.c"), 200, "recursion")
    shapes.expect_exact(recording.stacks().lacking("run_from_memory"), ["recursion"])


def test_same_path_is_another_file_in_a_mount_namespace(recording, tmp_path):
    copy(lives(), tmp_path, "app")
    inside = (
        f"mount --bind {build('shapes.c')} app; for i in $(seq 20); do ./app 15 recursion; done"
    )
    recording.run("--", "sh", "-c", f"./app name outside; unshare --mount sh -c '{inside}'")
    shapes.expect_exact(recording.stacks("app").lacking("main;prctl"), ["recursion"])
    assert recording.stacks("outside").having("main;named_work").total > 150


def test_chroot(recording, tmp_path):
    (tmp_path / "jail/bin").mkdir(parents=True)
    copy(build("shapes.c", "-static"), tmp_path / "jail/bin", "true")
    recording.run("--", lives(), "chroot", "jail", "/bin/true", 200, "recursion")
    shapes.expect_exact(recording.stacks("true"), ["recursion"])


def test_overlayfs(recording, tmp_path):
    script = f"""mkdir top && mount -t tmpfs none top && mkdir lower top/upper top/work merged &&
        cp {build('shapes.c')} {build('plugin.c', '-shared', '-fPIC')} lower &&
        mount -t overlay none -o lowerdir=lower,upperdir=top/upper,workdir=top/work merged &&
        for i in $(seq 20); do merged/shapes 15 recursion; done &&
        {lives()} plugins merged/plugin"""
    recording.run("--", "unshare", "--mount", "sh", "-c", script)
    shapes.expect_exact(recording.stacks("shapes"), ["recursion"])
    recording.stacks().having("plugin$").expect(".*;main;swap_plugins;plugin")


def test_bpf_program_loaded_after_the_start(recording):
    stacks = recording.run("--", lives(), "bpf").stacks()
    stacks.having("latecomer").expect(r".*;run_bpf_program;.*;bpf_prog_\w+_latecomer_\[k\].*")


def test_all_sees_its_namespace_and_deeper_ones_only(recording):
    script = f"""{' '.join(OWN_PIDS)} {build('shapes.c')} 9000 recursion &
                 "$@" -a -d 1.5; kill -9 $!"""
    with started(copy(build("shapes.c"), recording.folder, "outsider"), 9000, "leaves"):
        recording.run(prefix=[*OWN_PIDS, "sh", "-c", script, "sh"])
    shapes.expect_exact(recording.stacks("shapes"), ["recursion"])
    assert {s.labels["process"] for s in recording.profile.samples} <= {
        "shapes",
        "bpfprof",
        "sh",
        "unshare",
    }
    assert recording.profile.period == 10**9 // 99


def cgroup_mounts():
    """One hierarchy of each version that this host has."""
    rows = [line.split() for line in pathlib.Path("/proc/mounts").read_text().splitlines()]
    return list(
        {
            kind: path
            for _, path, kind, options, *_ in rows
            if kind == "cgroup2" or (kind == "cgroup" and "pids" in options)
        }.values()
    )


@pytest.mark.parametrize("mount", cgroup_mounts())
def test_cgroup_and_those_below_it(recording, mount):
    group = pathlib.Path(mount) / f"bpfprof-test-{os.getpid()}"
    (group / "inner").mkdir(parents=True)
    try:
        with recording.running("--cgroup", group, "-F", 999) as profiler:
            run(lives(), "name", "outsider")
            run(
                "sh",
                "-c",
                f"echo $$ >{group}/inner/cgroup.procs; "
                f"for i in $(seq 10); do {build('shapes.c')} 20 recursion; done",
            )
            profiler.send_signal(signal.SIGINT)
    finally:
        (group / "inner").rmdir()
        group.rmdir()
    shapes.expect_exact(recording.stacks("shapes"), ["recursion"], least=100)
    assert recording.stacks("outsider").total == 0


def test_files_are_found_after_a_stop_that_outlasts_the_process(recording, tmp_path):
    program = shutil.copy(build("shapes.c"), tmp_path / "brief")
    with started("sh", "-c", f"echo; read _; {program} 100 recursion; echo; read _") as shell:
        shell.stdout.readline()
        with recording.running("-p", shell.pid) as profiler:
            profiler.send_signal(signal.SIGSTOP)
            tell_to_go_on(shell)
            shell.stdout.readline()
            profiler.send_signal(signal.SIGCONT)
            tell_to_go_on(shell)
    shapes.expect_exact(recording.stacks("brief"), ["recursion"])
