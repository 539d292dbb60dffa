"""bpfprof beside perf, on the same programs."""

import contextlib
import json
import os
import re
import signal
import statistics
import subprocess
import time
import types

from harness import BPFPROF, WORKLOADS, build, run, started, tell_to_go_on

SECONDS = float(os.environ.get("BENCH_SECONDS", 10))
ATTACH = 0.6
ROOTS = re.compile(
    r"__libc_start|start_thread|clone3?\b|\b_start\b|_dl_start|runtime\.(goexit|mstart|mcall|rt0)"
)
NATIVE = {
    "xz -T4": "xz -T4 -3 -c /usr/lib/x86_64-linux-gnu/libLLVM-14.so.1",
    "sqlite3": "sqlite3 :memory: 'create table t(a primary key); with recursive n(i) as (select 1 union all "
    "select i + 1 from n limit 2000000) insert into t select hex(randomblob(12)) from n'",
    "python3": "/usr/bin/python3 -c 'import json, re\nwhile True: "
    "sorted(json.loads(json.dumps([str(n) for n in range(999)])), key=re.escape)'",
    "g++": f"g++ -O2 -include regex -c {WORKLOADS}/names.cc",
    "clang++": f"clang++ -O2 -include regex -c {WORKLOADS}/names.cc",
}


def runtime_commands():
    java = f"-XX:+UnlockDiagnosticVMOptions -cp {build('Work.java', compiler='javac').parent} Work 99000"
    return {
        "redis": "redis-server --port 0 --unixsocket socket --save '' & sleep 0.2; "
        "redis-benchmark -s socket -n 99999999 -P 8 -r 99999 -t set",
        "Go": f"{build('go', compiler='go')} 99000",
        "Rust, stripped": f"{build('work.rs', '-Cstrip=symbols', compiler='rustc')} 99000",
        "node": f"node {WORKLOADS}/work.js 99000",
        "Java": f"java -XX:+PreserveFramePointer {java}",
        "Java without the flag": f"java {java}",
        "shell loop": "ls /usr/bin | sort | wc -l",
    }


def timed(folder, *command):
    return ["/usr/bin/time", "-o", folder / "time", "-f", "%U %S %M", *command]


def cost(folder):
    user, system, kilobytes = map(float, (folder / "time").read_text().split()[-3:])
    return user + system, kilobytes / 1024


def profile(folder, command, profiler):
    """Attaches to a waiting shell, which then runs the command over and over."""
    with started(
        "sh",
        "-c",
        f"read _; while :; do {command}; done >/dev/null",
        cwd=folder,
        start_new_session=True,
    ) as shell:
        try:
            with started(
                *timed(folder, *profiler(shell.pid)),
                cwd=folder,
                stderr=subprocess.DEVNULL,
                start_new_session=True,
            ) as attached:
                time.sleep(ATTACH)
                tell_to_go_on(shell)
                time.sleep(SECONDS)
                os.killpg(shell.pid, signal.SIGSTOP)
                os.killpg(attached.pid, signal.SIGINT)
                assert attached.wait(60) in (0, 128 + signal.SIGINT)
        finally:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(shell.pid, signal.SIGKILL)
    return cost(folder)


def ours(folder, command, symbols):
    cpu, memory = profile(
        folder, command, lambda pid: [BPFPROF, "--symbols", symbols, "--stats", "stats", "-p", pid]
    )
    stats = json.loads((folder / "stats").read_text())
    return types.SimpleNamespace(
        samples=stats["written"],
        whole=stats["whole"],
        lost=sum(stats["lost"].values()),
        cpu=cpu,
        memory=memory,
        size=(folder / "bpfprof.pb.gz").stat().st_size,
        stats=stats,
    )


def perf(folder, command, mode):
    cpu, memory = profile(
        folder,
        command,
        lambda pid: [
            "perf",
            "record",
            "-o",
            "perf.data",
            "-N",
            "-B",
            "-F",
            999,
            "-e",
            "cpu-clock",
            "--call-graph",
            mode,
            "-p",
            pid,
        ],
    )
    script = run(
        *timed(folder, "perf", "script", "-i", "perf.data", "--no-inline", "--max-stack=8192"),
        cwd=folder,
    ).stdout
    stacks = [block.splitlines()[1:] for block in script.strip().split("\n\n")]
    whole = sum(
        not frames or "kernel" in frames[-1] or bool(ROOTS.search(" ".join(frames[-3:])))
        for frames in stacks
    )
    lost = re.findall(
        r"LOST_SAMPLES events: +(\d+)",
        run("perf", "report", "-i", "perf.data", "--stats", cwd=folder).stdout,
    )[1:]
    return types.SimpleNamespace(
        samples=len(stacks),
        whole=whole,
        lost=sum(map(int, lost)),
        cpu=cpu + cost(folder)[0],
        memory=max(memory, cost(folder)[1]),
        size=(folder / "perf.data").stat().st_size,
    )


def per_sample(result):
    return result.cpu / result.samples * 1e6


def share(result):
    return f"{result.whole * 1000 // result.samples / 10}%"


def native(folder):
    yield (
        "Program",
        "Profiler",
        "Whole",
        "Lost",
        "CPU µs a sample",
        "Of perf 65528",
        "Peak MiB",
        "Written KiB",
        "BPF µs a sample",
    )
    for name, command in NATIVE.items():
        results = {
            "bpfprof": ours(folder, command, "lines"),
            "bpfprof, names": ours(folder, command, "names"),
            "perf 8192": perf(folder, command, "dwarf"),
            "perf 65528": perf(folder, command, "dwarf,65528"),
        }
        for tool, each in results.items():
            in_bpf = (
                f"{each.stats['bpf_ns'] / each.samples / 1000:.1f}" if "bpfprof" in tool else ""
            )
            yield (
                name,
                tool,
                share(each),
                each.lost,
                round(per_sample(each)),
                f"{per_sample(each) / per_sample(results['perf 65528']):.2f}",
                round(each.memory),
                each.size // 1024,
                in_bpf,
            )


def runtimes(folder):
    yield "Program", "bpfprof whole", "Lost", "CPU µs a sample", "perf's best mode", "Its whole", "Its CPU µs"
    for name, command in runtime_commands().items():
        result = ours(folder, command, "names")
        mode, best = max(
            ((mode, perf(folder, command, mode)) for mode in ("fp", "dwarf,65528")),
            key=lambda pair: pair[1].whole / pair[1].samples,
        )
        yield name, share(result), result.lost, round(per_sample(result)), mode, share(best), round(
            per_sample(best)
        )


def slowdown(folder):
    """Short rounds side by side, since a shared machine's speed drifts by more than the effect."""
    work = (
        *("taskset", "-c", min(os.sched_getaffinity(0)), "/usr/bin/python3", "-c"),
        "import time; start = time.monotonic(); sum(len(str(n)) for n in range(10**6));"
        "print(time.monotonic() - start)",
    )
    profilers = {
        "none, again": [],
        "bpfprof": [BPFPROF, "--symbols=none", "--stats=stats", "--"],
        "perf record -g": ["perf", "record", "-o", "perf.data", "-N", "-B", "-F", 999, "-g", "--"],
    }
    ratios, start_ups = {name: [] for name in profilers}, []
    for _ in range(61):
        for name, prefix in profilers.items():
            plain, profiled = (float(run(*each, *work, cwd=folder).stdout) for each in ([], prefix))
            ratios[name].append(profiled / plain)
        start_ups.append(json.loads((folder / "stats").read_text())["start_up_ns"])
    yield "Profiler", "Target's time against none, median of 61", "Quartiles"
    for name in profilers:
        low, middle, high = statistics.quantiles(ratios[name])
        yield name, f"{middle:.3f}", f"{low:.2f} to {high:.2f}"
    yield "bpfprof's start to sampling", f"{statistics.median(start_ups) / 1e6:.0f} ms", ""
