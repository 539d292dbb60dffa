"""Builds workloads, and runs bpfprof on them."""

import contextlib
import functools
import hashlib
import json
import os
import pathlib
import shutil
import subprocess
import time

import pprof
from stacks import Stacks

ROOT = pathlib.Path(__file__).resolve().parent.parent
WORKLOADS = ROOT / "tests/workloads"
BPFPROF = os.environ.get("BPFPROF", str(ROOT / "build/bpfprof"))
BUILT = pathlib.Path(BPFPROF).parent / "workloads"
# So that -a and the agent see nothing but what the test starts.
OWN_PIDS = ["unshare", "--pid", "--fork", "--mount-proc", "--kill-child"]
NO_CHAIN = ("-fomit-frame-pointer",)
CHAIN = ("-fno-omit-frame-pointer",)
os.environ.pop("DEBUGINFOD_URLS", None)


def run(*command, check=True, **options):
    options = {"text": True, "errors": "replace", "timeout": 300, **options}
    if not options["text"]:
        del options["errors"]
    done = subprocess.run(
        [str(word) if isinstance(word, (int, float, pathlib.Path)) else word for word in command],
        capture_output=True,
        **options,
    )
    assert not check or done.returncode == 0, f"{command}: {done.returncode}\n{done.stderr}"
    return done


def bpfprof(*arguments, **options):
    return run(BPFPROF, *arguments, **options)


@functools.lru_cache(maxsize=None)
def build(source, *flags, compiler="gcc", name=None):
    """The path of a workload built with these flags. Tests that change it work on a copy."""
    folder = BUILT / hashlib.sha1(repr((source, flags, compiler)).encode()).hexdigest()[:10]
    folder.mkdir(parents=True, exist_ok=True)
    program, path = folder / (name or source.split(".")[0]), WORKLOADS / source
    if compiler.endswith("go"):
        run(compiler, "build", *flags, "-o", program, path / "main.go", cwd=folder)
    elif compiler == "rustc":
        run(compiler, "-O", *flags, "-o", program, path)
    elif compiler == "javac":
        run(compiler, "-d", folder, path)
    else:
        run(compiler, "-O2", "-D_GNU_SOURCE", "-pthread", "-o", program, path, *flags, cwd=folder)
    return program


def copy(program, folder, name=None):
    return pathlib.Path(shutil.copy(program, folder / (name or program.name)))


def build_id(path):
    return run("readelf", "-n", path).stdout.split("Build ID: ")[1].split()[0]


def wait_until(condition, what, seconds=30):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.02)
    return result


@contextlib.contextmanager
def started(*command, **options):
    options = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True, **options}
    with subprocess.Popen([str(word) for word in command], **options) as process:
        try:
            yield process
        finally:
            process.kill()


def tell_to_go_on(process):
    process.stdin.write("\n")
    process.stdin.flush()


def is_waiting_for_samples(pid):
    """It first waits in ppoll once sampling is on."""
    return "poll" in pathlib.Path(f"/proc/{pid}/wchan").read_text()


class StolenTime:
    """What the hypervisor takes from now on. cpu-clock counts it; a process's CPU time does not."""

    def __init__(self):
        self.before = self.ticks()

    @staticmethod
    def ticks():
        return int(pathlib.Path("/proc/stat").read_text().split()[8])

    def seconds(self):
        return (self.ticks() - self.before) / os.sysconf("SC_CLK_TCK")


class Recording:
    """The files of one run, in `folder`."""

    def __init__(self, folder):
        self.folder = folder
        self.pprof_path = folder / "out.pb.gz"
        self.flags = [
            "-o",
            self.pprof_path,
            "-o",
            folder / "out.folded",
            "--stats",
            folder / "stats.json",
        ]
        self.summary = self.output = ""

    def run(self, *arguments, prefix=(), **options):
        done = run(*prefix, BPFPROF, *self.flags, *arguments, cwd=self.folder, **options)
        self.summary, self.output, self.status = done.stderr, done.stdout, done.returncode
        return self

    @contextlib.contextmanager
    def running(self, *arguments):
        """Sampling is on inside the block. Its end waits for that of bpfprof."""
        with started(BPFPROF, *self.flags, *arguments, stderr=subprocess.PIPE) as process:
            wait_until(
                lambda: process.poll() is not None or is_waiting_for_samples(process.pid),
                "bpfprof to attach",
            )
            yield process
            self.output, self.summary = process.communicate(timeout=60)
            self.status = process.returncode

    def stacks(self, process=None):
        return Stacks.parse((self.folder / "out.folded").read_text(), process)

    @property
    def stats(self):
        return json.loads((self.folder / "stats.json").read_text())

    @property
    def profile(self):
        return pprof.read(self.pprof_path.read_bytes())
