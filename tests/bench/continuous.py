"""The cost of following context switches, and of the agent."""

import shutil
import statistics

from agents import running_agent
from harness import BPFPROF, build, run, started

PROGRAMS, ROUNDS = 2000, 25


def storm(folder):
    """Pinned, since the scheduler's choice of CPUs changes the time far more than a profiler."""
    yield "Pipe ping-pong", "µs a round trip", "With --off-cpu, median of 21, against none"
    for name, rounds in ("on-one-CPU", 60000), ("on-two-CPUs", 8000):
        work = build("waits.c"), f"storm-{name}", rounds
        pairs = [
            [
                float(run(*prefix, *work, cwd=folder).stdout)
                for prefix in ([], [BPFPROF, "--off-cpu", "--symbols=none", "--"])
            ]
            for _ in range(21)
        ]
        plain, followed = map(statistics.median, zip(*pairs))
        yield name.replace("-", " "), f"{plain / rounds * 1e6:.1f}", f"{followed / plain:.2f}"


def agent(folder):
    for number in range(PROGRAMS):
        shutil.copy(build("shapes.c"), folder / f"program{number}")
    busy = "/usr/bin/python3 -c 'import json\nwhile True: json.loads(json.dumps(list(range(999))))'"
    churn = f"for i in $(seq {ROUNDS // 5}); do for program in {folder}/program*; do $program; done; done"
    yield "Load", "CPU with BPF, of the CPU profiled", "Resident MiB", "Processes and files followed"
    with running_agent(folder, "--dir=store") as running:

        def counters():
            stops = running.get("/metrics")[1].decode().split("\nbpfprof_samples_total{")[1:]
            return (
                running.metric("cpu_seconds_total") + running.metric("bpf_seconds_total"),
                sum(float(line.split()[1]) for line in stops) / 19,
            )

        def row(name, before):
            own, profiled = (now - then for now, then in zip(counters(), before))
            return (
                name,
                f"{100 * own / profiled:.2f}%",
                f"{running.metric('resident_memory_bytes') / 2**20:.1f}",
                f"{running.metric('processes'):.0f}, {running.metric('objects'):.0f}",
            )

        with started(
            *running.beside("timeout", "33", "sh", "-c", f"{busy} & xz -3 </dev/urandom >/dev/null")
        ) as load:
            run("sleep", "11")
            before = counters()
            run("sleep", "20")
            yield row("python3 and xz on two cores", before)
            load.wait()
        for part in range(1, 6):
            before = counters()
            running.run("sh", "-c", churn)
            yield row(f"short processes, {part * PROGRAMS * ROUNDS // 5:,} so far", before)
