"""`make bench [BENCH="PART..."]`: prints Markdown tables. docs/performance.md has the method."""

import pathlib
import sys
import tempfile

import against_perf
import continuous
import scale
import viewing

PARTS = {
    "perf": against_perf.native,
    "runtimes": against_perf.runtimes,
    "slowdown": against_perf.slowdown,
    "lines": scale.lines,
    "shortcuts": scale.shortcuts,
    "scale": scale.scale,
    "storm": continuous.storm,
    "agent": continuous.agent,
    "viewing": viewing.viewing,
}

for name in sys.argv[1:] or PARTS:
    with tempfile.TemporaryDirectory(dir="/var/tmp") as folder:
        print(f"\n## {name}\n", flush=True)
        for number, row in enumerate(PARTS[name](pathlib.Path(folder))):
            print(
                "| " + " | ".join(map(str, row)) + " |" + f"\n{'|---' * len(row)}|" * (number == 0),
                flush=True,
            )
