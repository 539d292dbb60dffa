"""The release binary on real kernels of every architecture."""

import json
import os
import re
import time

import pytest

import pprof
import shapes
from agents import certificate
from guest import Guest
from harness import run
from stacks import Stacks

KERNELS = [
    "x86_64-5.10",
    "x86_64-6.1",
    "x86_64-6.12",
    "arm64-5.10",
    "arm64-6.1",
    "arm64-6.12-16k",
    "s390x-6.12",
    "ppc64le-6.12",
    "riscv64-6.12",
    "sparc64-6.1",  # last, since its kernel may still be building
]
SHAPES = ["leaves", "recursion", "callback", "threads", "signal", "syscalls", "vdso"]
CHAIN_SHAPES = ["leaves", "recursion"]
BUILDS = ["static-chain", "static-bare", "pie-chain", "pie-bare"]
RATE = "-F", 499  # an emulated CPU needs a good part of a millisecond for each sample


def plan_shapes(guest):
    for name in BUILDS:
        flags = guest.machine.chain if "chain" in name else guest.machine.no_chain
        guest.add_workload(
            "shapes.c", flags + (" -static" if "static" in name else " -pie -fPIE"), "/" + name
        )
        guest.record(name, *RATE, "--", "/" + name, 150, *SHAPES)
    guest.record("fp", *RATE, "--unwind", "fp", "--", "/pie-chain", 400, *CHAIN_SHAPES)
    guest.record("short", *RATE, "--unwind", "fp", "--", "/pie-bare", 200, "beyond")
    guest.record("beyond", "-F", 99, "--", "/pie-bare", 2000, "beyond")
    guest.record("calls", *RATE, "--", "/static-bare", 600, "syscalls")
    guest.step("lazy", "env", "LD_BIND_NOT", 1)
    guest.record("lazy", *RATE, "--", "/pie-bare", 800, "vdso")
    guest.step("lazy", "env", "LD_BIND_NOT", "")
    guest.record("waits", "--off-cpu", "--", "/waits", "sleeps", 3)
    guest.add_workload("waits.c", "-static", "/waits")
    guest.step("check", "/bpfprof", "check")
    guest.step("cycles", "/bpfprof", "-e", "cycles", "--", "/pie-bare")


def plan_agent(guest):
    network = ["--listen=off"]  # the sparc64 kernel is built without IP
    if guest.arch != "sparc64":
        certificate(guest.root)
        guest.step("agent", "loopback")
        network = ["--tls-cert=/server.crt", "--tls-key=/server.key"]
        network += ["--push=https://127.0.0.1:7171", "--push-ca-file=/server.crt"]
    guest.step("agent", "date", int(time.time()) + 60)
    guest.step("agent", "start", "/bpfprof", "agent", "-F", 199, "--dir=/tmp/store", *network)
    guest.step("agent", "/static-bare", 800, "recursion")
    guest.step("agent", "stop")
    guest.step("agent", "/bpfprof", "report", "-o", "agent.folded", "/tmp/store")


def plan_host_states(guest):
    work = "--", "/static-bare", 300, "recursion"
    guest.step("cgroup", "mount", "cgroup2", "/sys/fs/cgroup")
    guest.step("cgroup", "mkdir", "/sys/fs/cgroup/job")
    guest.record("cgroup", *RATE, "--cgroup", "/job", verb=["start"])
    guest.step("cgroup", "/static-chain", 200, "recursion")
    guest.step("cgroup", "put", "/sys/fs/cgroup/job/cgroup.procs", 1)
    guest.step("cgroup", *work[1:])
    guest.step("cgroup", "stop")

    guest.record("hotplug", *RATE, "-a", verb=["start"])
    for state in 0, 1:
        guest.step("hotplug", "put", "/sys/devices/system/cpu/cpu1/online", state)
    guest.step("hotplug", "sleep", 3)
    guest.step("hotplug", "/pinned", 1, *work[1:])
    guest.step("hotplug", "stop")
    guest.add_workload("pinned.c", "-static", "/pinned")

    guest.step("hidden", "put", "/proc/sys/kernel/kptr_restrict", 2)
    guest.record("hidden", *RATE, "--", "/static-bare", 600, "syscalls")
    guest.step("hidden", "put", "/proc/sys/kernel/kptr_restrict", 0)

    guest.step("btf", "copy", "/sys/kernel/btf/vmlinux", "/btf")
    guest.step("btf", "mount", "tmpfs", "/sys/kernel/btf")
    guest.step("no-btf", "/bpfprof", *work)
    guest.record("btf", *RATE, "--btf", "/btf", *work)
    guest.step("btf", "umount", "/sys/kernel/btf")

    guest.step("lockdown", "mount", "securityfs", "/sys/kernel/security")
    guest.step("lockdown", "put", "/sys/kernel/security/lockdown", "confidentiality")
    guest.step("lockdown", "/bpfprof", *work)


def plan_module(guest):
    guest.add(guest.kernel.parent / "ram-disk.ko", "/module.ko")
    guest.record("module", *RATE, "-a", verb=["start"])
    guest.step("module", "insmod", "/module.ko")
    for _ in range(8):
        guest.step("module", "copy", "/bpfprof", "/dev/ram0")
    guest.step("module", "stop")


HOST_STATE_KERNELS = ["x86_64-5.10", "x86_64-6.12", "arm64-6.1"]
AGENT_KERNELS = [
    "x86_64-5.10",
    "arm64-6.12-16k",
    "s390x-6.12",
    "ppc64le-6.12",
    "riscv64-6.12",
    "sparc64-6.1",
]


@pytest.fixture(scope="module")
def boot(tmp_path_factory):
    guests = {}

    def booted(kernel):
        if kernel not in guests:
            guests[kernel] = None
            guest = Guest(kernel, tmp_path_factory.mktemp(kernel))
            plan_shapes(guest)
            if kernel in AGENT_KERNELS:
                plan_agent(guest)
            if kernel in HOST_STATE_KERNELS:
                plan_module(guest)
                plan_host_states(guest)
            guest.boot()
            guests[kernel] = guest
        assert guests[kernel], "the guest did not finish"
        return guests[kernel]

    return booted


def stacks_of(guest, name, process=None):
    return Stacks.parse(guest.result(name, ".folded").read_text(), process)


def note_share(kernel, name, stacks, names):
    """The figures of docs/architectures.md."""
    user = stacks.user_mode()
    with open(os.environ.get("BPFPROF_VM_FIGURES", os.devnull), "a") as figures:
        print(
            kernel,
            name,
            user.having(f"^(?:{shapes.pattern(names)})$").total,
            user.total,
            file=figures,
        )


@pytest.mark.parametrize("kernel", KERNELS)
def test_exact_callers(boot, kernel):
    """One build has too few samples to tell 99% from a few strays."""
    for name in BUILDS:
        shapes.expect_exact(stacks_of(boot(kernel), name), SHAPES, least=2, share=0.97)
    together = Stacks.parse(
        "".join(boot(kernel).result(name, ".folded").read_text() for name in BUILDS), None
    )
    note_share(kernel, "auto", together, SHAPES)
    shapes.expect_exact(together, SHAPES)


@pytest.mark.parametrize("kernel", KERNELS)
def test_callers_of_the_lazy_binder(boot, kernel):
    believed = stacks_of(boot(kernel), "lazy").lacking(r"^\[incomplete")
    believed.user_mode().expect(shapes.pattern(["vdso"]), least=5)
    believed.having("shape_vdso;ld").expect(shapes.START + "main;shape_vdso;.*", share=1, least=3)


@pytest.mark.parametrize("kernel", KERNELS)
def test_frame_chain_mode(boot, kernel):
    stacks = stacks_of(boot(kernel), "fp").having("shape_|middle|_leaf|recurse|burn")
    note_share(kernel, "fp", stacks, CHAIN_SHAPES)
    shapes.expect_exact(stacks, CHAIN_SHAPES)


@pytest.mark.parametrize("kernel", KERNELS)
def test_stack_beyond_the_copy(boot, kernel):
    stacks = stacks_of(boot(kernel), "beyond").having("burn$")
    stacks.expect(shapes.START + "main;shape_beyond(;heavy){100};burn", 0.6)


@pytest.mark.parametrize("kernel", KERNELS)
def test_system_calls_have_both_halves(boot, kernel):
    stacks = stacks_of(boot(kernel), "calls").having(r"_\[k\]$")
    in_call = shapes.START + r"main;shape_syscalls;syscall(;[^;]+_\[k\])+"
    stacks.having(r";syscall;|getppid").expect(in_call, 0.95, least=5)
    stacks.expect_whole(0.8, least=5)


@pytest.mark.parametrize("kernel", KERNELS)
def test_host_tools_read_the_guest_s_file(boot, kernel):
    guest = boot(kernel)
    path, stats = guest.result("pie-bare", ".pb.gz"), guest.result("pie-bare", ".json")
    top = run("/usr/bin/go", "tool", "pprof", "-top", "-sample_index=samples", path).stdout
    stats = json.loads(stats.read_text())
    assert f"of {stats['written']} total" in top and re.search(r"\bburn$", top, re.M)
    assert stats["taken"] == stats["written"] + stats["left_out"]
    assert pprof.read(path.read_bytes()).mappings[0].file == "/pie-bare"
    assert "can profile here" in guest.log("check")


@pytest.mark.parametrize("kernel", KERNELS)
def test_off_cpu(boot, kernel):
    stacks = stacks_of(boot(kernel), "waits").lacking("waiting for a CPU").user_halves()
    for caller, microseconds in ("long_nap", 90000), ("short_nap", 30000):
        stacks.having(caller).expect(
            f"{shapes.START}main;{caller};.*sleep.*", 0.9, microseconds * 0.8
        )


@pytest.mark.parametrize("kernel", AGENT_KERNELS)
def test_agent_fills_its_store(boot, kernel):
    stacks = stacks_of(boot(kernel), "agent", "static-bare").having("burn$")
    shapes.expect_exact(stacks, ["recursion"])


@pytest.mark.parametrize("kernel", [each for each in AGENT_KERNELS if "sparc64" not in each])
def test_agent_speaks_https_as_client_and_server(boot, kernel):
    """It pushes to itself, and refuses any request with a body."""
    assert "cannot push to 127.0.0.1 (HTTP 413)" in boot(kernel).log("agent")


def test_s390x_names_the_back_chain_only_when_it_is_short(boot):
    guest = boot("s390x-6.12")
    assert "-mbackchain" in guest.log("short")
    assert "-mbackchain" not in guest.log("pie-chain") + guest.log("pie-bare")
    assert "past samples in batches" in guest.log("cycles") and "status 1" in guest.log("cycles")


@pytest.mark.parametrize("kernel", HOST_STATE_KERNELS)
def test_cgroup_v2(boot, kernel):
    assert stacks_of(boot(kernel), "cgroup", "static-chain").total == 0
    shapes.expect_exact(stacks_of(boot(kernel), "cgroup", "static-bare"), ["recursion"])


@pytest.mark.parametrize("kernel", HOST_STATE_KERNELS)
def test_a_cpu_that_came_back_is_sampled(boot, kernel):
    guest = boot(kernel)
    shapes.expect_exact(stacks_of(guest, "hotplug", "static-bare"), ["recursion"], least=20)
    assert not re.search("^swapper", guest.result("hotplug", ".folded").read_text(), re.M)


@pytest.mark.parametrize("kernel", HOST_STATE_KERNELS)
def test_hidden_kernel_names_leave_user_stacks(boot, kernel):
    guest = boot(kernel)
    stacks_of(guest, "hidden").having(r"shape_syscalls.*_\[k\]").expect(
        r".*;main;shape_syscalls(;syscall)?;\[kernel\]_\[k\]", share=1, least=3
    )
    profile = pprof.read(guest.result("hidden", ".pb.gz").read_bytes())
    assert max(location.address for location in profile.locations) < 1 << 56
    assert "kptr_restrict" in guest.log("hidden")


@pytest.mark.parametrize("kernel", HOST_STATE_KERNELS)
def test_without_kernel_btf(boot, kernel):
    assert re.search(r"has no BTF.*pahole.*--btf FILE\nstatus 1", boot(kernel).log("no-btf"))
    shapes.expect_exact(stacks_of(boot(kernel), "btf"), ["recursion"])


@pytest.mark.parametrize("kernel", HOST_STATE_KERNELS)
def test_lockdown(boot, kernel):
    assert re.search(
        r"lockdown forbids.*lockdown=integrity.*\nstatus 1", boot(kernel).log("lockdown")
    )


@pytest.mark.parametrize("kernel", HOST_STATE_KERNELS)
def test_module_loaded_after_the_start_is_named(boot, kernel):
    assert stacks_of(boot(kernel), "module").having(r";brd_\w+_\[k\]").total >= 2
