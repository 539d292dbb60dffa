"""How long the page takes to open, and report to read a store."""

import os
import random
import time

from selenium import webdriver
from selenium.webdriver.chrome.service import Service

from harness import WORKLOADS, bpfprof, wait_until


def seconds_of(action):
    start = time.monotonic()
    action()
    return time.monotonic() - start


def viewing(folder):
    yield "What", "Seconds"
    randomness, stacks = random.Random(1), {("main",)}
    known = list(stacks)
    while len(known) < 100000:
        callers = randomness.choice(known)[:40]
        known.append(
            callers
            + tuple(
                f"function_{randomness.randrange(20000)}" for _ in range(randomness.randint(1, 5))
            )
        )
    bpfprof(
        "report",
        "-o",
        folder / "page.html",
        "-",
        input="".join(";".join(s) + " 1\n" for s in known),
    )
    options = webdriver.ChromeOptions()
    for flag in (
        "--headless=new",
        "--no-sandbox",
        "--window-size=1400,800",
        "--host-resolver-rules=MAP * ~NOTFOUND",
    ):
        options.add_argument(flag)
    with webdriver.Chrome(service=Service("/usr/bin/chromedriver"), options=options) as driver:

        def load():
            driver.get(f"file://{folder}/page.html")
            wait_until(lambda: driver.find_elements("css selector", "#table tr"), "the table")

        yield "the page opens with 100,000 stacks", f"{seconds_of(load):.2f}"

    # An interval of a busy two-core node has about 380 samples.
    bpfprof(
        "-F",
        400,
        "-d",
        1,
        "--symbols=names",
        "-o",
        folder / "one.pb.gz",
        "--",
        "g++",
        "-O2",
        "-include",
        "regex",
        "-c",
        WORKLOADS / "names.cc",
        cwd=folder,
    )
    for count in 864, 8640:
        (folder / str(count)).mkdir()
        for number in range(count):
            os.link(folder / "one.pb.gz", folder / f"{count}/{number}.pb.gz")
        seconds = seconds_of(lambda: bpfprof("report", folder / str(count)))
        yield f"report on {count:,} intervals of g++", f"{seconds:.2f}"
