"""Boots a kernel under QEMU, runs a script in it, and brings back its files."""

import collections
import pathlib
import re
import shutil
import subprocess

from harness import ROOT, build, run

Machine = collections.namedtuple("Machine", "triple qemu console cpus chain no_chain")
FRAME_POINTER = "-fno-omit-frame-pointer", "-fomit-frame-pointer"
MACHINES = {
    "x86_64": Machine("x86_64-linux-gnu", "x86_64 -cpu max", "ttyS0", 2, *FRAME_POINTER),
    "arm64": Machine(
        "aarch64-linux-gnu",
        "aarch64 -M virt -cpu max,pauth-impdef=on,sve=off",
        "ttyAMA0",
        2,
        "-mbranch-protection=standard",
        "-fomit-frame-pointer -mbranch-protection=standard",
    ),
    "s390x": Machine(
        "s390x-linux-gnu",
        "s390x -M s390-ccw-virtio -cpu max",
        "ttysclp0",
        2,
        "-mbackchain",
        "-mno-backchain",
    ),
    # These two ABIs always keep the chain, so the second build has no CFI instead.
    "sparc64": Machine(
        "sparc64-linux-gnu",
        "sparc64 -M sun4u -vga none",
        "ttyS0",
        1,
        "-fasynchronous-unwind-tables",
        "-fno-asynchronous-unwind-tables",
    ),
    "ppc64le": Machine(
        "powerpc64le-linux-gnu",
        "ppc64 -M pseries,x-vof=on -cpu power9 -vga none",
        "hvc0",
        2,
        "-fasynchronous-unwind-tables",
        "-fno-asynchronous-unwind-tables",
    ),
    "riscv64": Machine("riscv64-linux-gnu", "riscv64 -M virt", "ttyS0", 2, *FRAME_POINTER),
}


class Guest:
    def __init__(self, kernel, folder):
        self.kernel = pathlib.Path(
            run(ROOT / "tests/vm/kernel.sh", kernel, timeout=1500).stdout[:-1]
        )
        self.arch = kernel.split("-")[0]
        self.machine = MACHINES[self.arch]
        self.compiler = self.machine.triple + "-gcc"
        self.root, self.script, self.files = folder / "root", [], {}
        for name in "proc", "sys", "dev", "out", "tmp", "lib":
            (self.root / name).mkdir(parents=True)
        self.add(ROOT / "build" / self.arch / "bpfprof", "/bpfprof")
        self.add(build("../vm/init.c", "-static", compiler=self.compiler, name="init"), "/init")

    def add(self, source, path):
        target = self.root / path[1:]
        target.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(source, target)

    def add_workload(self, source, flags, path):
        program = build(source, *flags.split(), compiler=self.compiler)
        self.add(program, path)
        for loader in re.findall(r"interpreter: (.*)\]", run("readelf", "-l", program).stdout):
            for name, to in (pathlib.Path(loader).name, loader), ("libc.so.6", "/lib/libc.so.6"):
                places = [
                    f"/usr/{self.machine.triple}/lib/{name}",
                    f"/lib/{self.machine.triple}/{name}",
                    f"/usr/{self.machine.triple}/lib64/{name}",
                ]
                self.add(next(place for place in places if pathlib.Path(place).exists()), to)

    def step(self, name, *words):
        self.script.append("\t".join([name + ".log", *map(str, words)]) + "\n")

    def record(self, name, *arguments, verb=()):
        self.step(
            name,
            *verb,
            "/bpfprof",
            "-o",
            f"{name}.folded",
            "-o",
            f"{name}.pb.gz",
            "--stats",
            f"{name}.json",
            *arguments,
        )

    def boot(self):
        (self.root / "script").write_text("".join(self.script))
        initrd = self.root.parent / "initrd"
        subprocess.run(
            f"find . | cpio -o -H newc --quiet >{initrd}", shell=True, check=True, cwd=self.root
        )
        # A pipe would wake its reader for each byte, which on a busy host takes minutes.
        console_file = self.root.parent / "console"
        run(
            *f"qemu-system-{self.machine.qemu}".split(),
            "-accel",
            "tcg",
            "-m",
            512,
            "-smp",
            self.machine.cpus,
            "-nic",
            "none",
            "-display",
            "none",
            "-monitor",
            "none",
            "-serial",
            f"file:{console_file}",
            "-no-reboot",
            "-kernel",
            self.kernel,
            "-initrd",
            initrd,
            "-append",
            f"console={self.machine.console} panic=-1 quiet cryptomgr.notests BPFPROF_DEBUG=1",
            stdin=subprocess.DEVNULL,
            timeout=600,
        )
        console = console_file.read_text(errors="replace")
        assert "@end" in console, console[-3000:]
        for name, digits in re.findall(r"^@(\S+) ([0-9a-f]+)", console, re.M):
            self.files[name] = self.files.get(name, b"") + bytes.fromhex(digits)
        for name, contents in self.files.items():
            (self.root / "out" / name).write_bytes(contents)

    def log(self, name):
        return self.files[name + ".log"].decode(errors="replace")

    def result(self, name, ending):
        assert set(re.findall(r"^status (\S+)", self.log(name), re.M)) == {"0"}, self.log(name)
        return self.root / "out" / (name + ending)
