"""High rates, crowds, deep stacks and large debug information."""

import json

from harness import BPFPROF, WORKLOADS, build, run


def stats_of(folder, *arguments):
    run(BPFPROF, "--symbols=names", "--stats=stats", *arguments, cwd=folder, input="\n")
    return json.loads((folder / "stats").read_text())


HEADING = (
    "Samples a second",
    "Whole",
    "Lost",
    "Bytes a sample",
    "BPF µs a sample",
    "CPU ms",
    "Peak MiB",
)


def columns(stats):
    samples = stats["written"]
    return (
        round(samples / stats["duration_ns"] * 1e9),
        f"{stats['whole'] * 1000 // samples / 10}%",
        sum(stats["lost"].values()),
        stats["ring_bytes"] // samples,
        f"{stats['bpf_ns'] / samples / 1000:.1f}",
        stats["cpu_ns"] // 10**6,
        stats["peak_memory_bytes"] >> 20,
    )


def scale(folder):
    yield "Load", *HEADING
    shapes, lives = build("shapes.c"), build("lives.c")
    # Page faults, since a virtual machine's timer cannot reach such rates.
    for rate in 5100, 51000:
        stats = stats_of(folder, "-e", "page-faults", "-c", 1, "--", build("paced.c"), rate, 5)
        yield f"{rate:,} page faults a second, 55 frames", *columns(stats)
    for count in 500, 5000:
        yield f"{count:,} threads", *columns(stats_of(folder, "--", lives, "crowd", count))
    for count in 200, 2000:
        each = f"(sleep 4; exec {shapes} 3 recursion)"
        crowd = f"for i in $(seq {count}); do {each} & done; wait"
        yield f"{count:,} processes at once", *columns(stats_of(folder, "--", "sh", "-c", crowd))


def shortcuts(folder):
    yield "Program", "Copy", *HEADING
    programs = {
        "4 MiB deep, 1,050 frames": [build("shapes.c"), 5000, "abyss"],
        "400 KiB deep, 100 frames": [build("shapes.c"), 5000, "beyond"],
        "160 KiB deep with frame pointers": [
            build("reloads.c", "-fno-omit-frame-pointer"),
            *(40, 5000, build("plugin.c", "-shared", "-fPIC", "-fno-omit-frame-pointer")),
        ],
        "clang++": ["clang++", "-O2", "-c", WORKLOADS / "templates.cc"],
    }
    for name, command in programs.items():
        for copy, flags in ("plain", ["--plain-copy"]), ("shortcuts", []):
            yield name, copy, *columns(stats_of(folder, *flags, "--", *command))


def lines(folder):
    """Debian's debug build of Python has 20 MB of DWARF."""
    work = "import json, re\nwhile True: sorted(json.loads(json.dumps(dir(re))), key=re.escape)"
    yield "--symbols", *HEADING
    for level in "names", "lines":
        command = "--", "/usr/bin/python3-dbg", "-c", work
        yield level, *columns(stats_of(folder, "-d", 10, "--symbols", level, *command))
