"""The static binary and the Debian package, away from the checkout."""

import shapes
from harness import ROOT, build, copy, run, started
from stacks import Stacks

RELEASE = ROOT / "build/x86_64/bpfprof"


def test_each_binary_is_static_and_at_most_ten_mebibytes():
    for folder in ROOT.glob("arch/*/"):
        if folder.is_dir():
            binary = ROOT / "build" / folder.name / "bpfprof"
            assert binary.stat().st_size <= 10 << 20
            assert "INTERP" not in run("readelf", "-l", binary).stdout


def test_binary_runs_in_an_otherwise_empty_root(tmp_path):
    copy(RELEASE, tmp_path)
    enter = "mkdir proc sys; mount --rbind /proc proc; mount --rbind /sys sys; exec chroot . \"$@\""
    with started(build("shapes.c"), 60000, "recursion") as target:
        command = "/bpfprof", "-d", "500ms", "-o", "/out.folded", "-p", target.pid
        run("unshare", "--mount", "sh", "-ec", enter, "sh", *command, cwd=tmp_path)
    shapes.expect_exact(Stacks.parse((tmp_path / "out.folded").read_text()), ["recursion"])


def test_package(tmp_path):
    (package,) = ROOT.glob("build/bpfprof_*_amd64.deb")
    run("dpkg-deb", "--extract", package, tmp_path)
    installed = tmp_path / "usr/bin/bpfprof"
    version = run("dpkg-deb", "--field", package, "Version").stdout
    assert run(installed, "--version").stdout == f"bpfprof {version}"
    run(installed, "-o", "out.folded", "--", build("shapes.c"), 300, "leaves", cwd=tmp_path)
    shapes.expect_exact(Stacks.parse((tmp_path / "out.folded").read_text()), ["leaves"])
    assert " bpfprof agent\n" in (tmp_path / "lib/systemd/system/bpfprof.service").read_text()
    assert ".TH BPFPROF" in run("zcat", tmp_path / "usr/share/man/man1/bpfprof.1.gz").stdout
    complete = (
        ". usr/share/bash-completion/completions/bpfprof; COMP_WORDS=(bpfprof agent --retain-);"
        f"COMP_CWORD=2; _bpfprof {installed}; echo $COMPREPLY"
    )
    assert run("bash", "-c", complete, cwd=tmp_path).stdout == "--retain-size\n"
